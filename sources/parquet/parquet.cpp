#include "sources/parquet/parquet.h"

#include <cmath>
#include <utility>

#include "core/hashing/digest.h"
#include "core/text.h"
#include "sources/sample_stamps.h"
#include "sources/stored_source.h"

namespace pinfeed::detail {
namespace {

/// An Arrow source does all that concerns columns and labels. This adds where the samples lie.
class Parquet : public Source, public StoredSource {
 public:
  Parquet(std::shared_ptr<const ParquetImages> images, ArrowTable table,
          std::vector<std::string> classes, std::string_view options)
      : images_(std::move(images)),
        has_image_files_(table.path && images_->totals().null_images != 0) {
    table.read_image = [images = images_](std::size_t row, Sample& sample) {
      return images->read(row, sample);
    };
    table_ = arrow(std::move(table), std::move(classes));
    reading_.add(options);
    for (const std::string& name : table_->classes()) reading_.add(name);
  }

  std::size_t size() const override { return table_->size(); }
  void read(std::size_t index, Sample& sample) const override { table_->read(index, sample); }
  std::string name(std::size_t index) const override { return table_->name(index); }
  std::vector<std::string> columns() const override { return table_->columns(); }
  std::vector<std::string> classes() const override { return table_->classes(); }
  std::optional<std::vector<std::int64_t>> labels() const override { return table_->labels(); }
  /// The digest covers only names and labels, so it holds if the files are rewritten in another
  /// layout.
  std::uint64_t digest() const override { return table_->digest(); }

  std::optional<std::size_t> typical_bytes() const override {
    const ParquetImages::Totals& totals = images_->totals();
    return totals.unpacked_bytes / (totals.rows - totals.null_images);
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    if (has_image_files_) return unknown_stamp();
    const StoredFile::Facts& file = images_->file(images_->row_of(index).file).facts;
    return file.is_remote ? file.version : file_stamp(file.identity);
  }

  std::string location() const override {
    return has_image_files_ ? "" : images_->file(0).facts.identity;
  }

  SampleKey key(std::size_t index) const override {
    const ParquetImages::Row row = images_->row_of(index);
    const StoredFile::Facts& file = images_->file(row.file).facts;
    return {Digest().add(file.identity).add(row.place).value(),
            Digest(reading_).add(file.version).value()};
  }

  void locate(std::size_t index, Wanted& wanted) const override { images_->locate(index, wanted); }
  bool needs_fetching_ahead() const override { return images_->totals().whole_block_bytes != 0; }

  std::string random_read_advice() const override {
    const ParquetImages::Totals& totals = images_->totals();
    if (totals.whole_block_bytes <= LiveBlocks::kRecentBytes) return "";
    const double cost = totals.bytes_row_by_row / static_cast<double>(totals.unpacked_bytes);
    if (cost < 2) return "";
    return text(images_->file(0).facts.name, ": these Parquet files keep about ", std::lround(cost),
                " images in a block that is read whole, so a full shuffle reads the dataset up to ",
                "that many times an epoch. Pass sampler=pf.BlockSampler(), or keep the files on a ",
                "local disk with their images uncompressed");
  }

 private:
  std::shared_ptr<const ParquetImages> images_;
  /// Whether some rows may have only a path. Their files can change while the Parquet files do not.
  bool has_image_files_;
  std::shared_ptr<const Source> table_;
  Digest reading_;  // a hash of the options and classes, which also decide what a row gives
};

}  // namespace

std::shared_ptr<Source> parquet(std::shared_ptr<const ParquetImages> images, ArrowTable table,
                                std::vector<std::string> classes, std::string_view options) {
  if (images->totals().null_images >= images->totals().rows) {
    return arrow(std::move(table), std::move(classes));
  }
  return std::make_shared<Parquet>(std::move(images), std::move(table), std::move(classes),
                                   options);
}

}  // namespace pinfeed::detail
