#include "sources/parquet/images.h"

#include <libdeflate.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "storage/local/stamp.h"

namespace pinfeed::detail {
namespace {

/// The file's version now. Reads of a remote file fail if it has changed, so that needs no request.
/// A deleted local file keeps its version, since it may still be open.
std::uint64_t parquet_version_now(const StoredFile::Facts& file) {
  if (file.is_remote) return file.version;
  const Stamp stamp(file.identity);
  return stamp.error == 0 ? stamp.value : file.version;
}

bool range_has_crc(const StoredFile& file, std::uint64_t offset, std::uint64_t size,
                   std::uint64_t crc) {
  require_in_index(size <= file.facts.size);
  std::vector<std::uint8_t> bytes(size);
  return file.read(offset, bytes) == size && libdeflate_crc32(0, bytes.data(), size) == crc;
}

}  // namespace

ParquetImages::ParquetImages(std::shared_ptr<const ParquetFiles> files, Index index,
                             std::string published)
    : files_(std::move(files)), index_(std::move(index)), published_(std::move(published)) {
  for (std::size_t number = 0; number < files_->size(); ++number) {
    ends_.push_back(totals_.rows += summary(number).rows);
    totals_.null_images += summary(number).null_images;
    for (std::size_t i = 0; i < blocks(number).size() / sizeof(ParquetBlock); ++i) {
      const auto block = parquet_record<ParquetBlock>(blocks(number), i);
      totals_.unpacked_bytes += block.unpacked_size;
      if (BlockPart::is_read_in_place(file(number), block)) continue;
      totals_.whole_block_bytes += block.unpacked_size;
      totals_.bytes_row_by_row +=
          static_cast<double>(block.unpacked_size) * static_cast<double>(block.rows);
    }
  }
}

ParquetFileSummary ParquetImages::summary(std::size_t file) const {
  return parquet_record<ParquetFileSummary>(index_[1 + file * kSectionsOfAParquetFile], 0);
}

std::string_view ParquetImages::blocks(std::size_t file) const {
  return index_[2 + file * kSectionsOfAParquetFile];
}

ParquetImages::Row ParquetImages::row_of(std::size_t sample) const {
  const std::size_t number = std::ranges::upper_bound(ends_, sample) - ends_.begin();
  return {number, sample - (number == 0 ? 0 : ends_[number - 1])};
}

ParquetBlock ParquetImages::block_of(Row row) const {
  const std::string_view all = blocks(row.file);
  std::size_t first = 0;
  for (std::size_t end = all.size() / sizeof(ParquetBlock); end - first > 1;) {
    const std::size_t middle = (first + end) / 2;
    (parquet_record<ParquetBlock>(all, middle).first_row <= row.place ? first : end) = middle;
  }
  return parquet_record<ParquetBlock>(all, first);
}

LiveBlocks::Make ParquetImages::maker(std::size_t file, const ParquetBlock& block) const {
  return [this, file, &block] {
    // A file needs its Store, so the block's pointer to it keeps all of ParquetFiles alive.
    std::shared_ptr<const StoredFile> shared(files_, &(*files_)[file]);
    return std::make_shared<BlockPart>(std::move(shared), block, summary(file).full_level);
  };
}

bool ParquetImages::is_checked(std::size_t file, const ParquetBlock& block,
                               std::uint64_t version) const {
  const bool is_as_opened = version == (*files_)[file].facts.version;
  if (is_as_opened && (published_.empty() || block.labels_size == 0)) return true;
  const std::lock_guard lock(mutex_);
  const auto found = checked_.find({file, block.labels_offset});
  return found != checked_.end() && found->second == version;
}

void ParquetImages::check(std::size_t file, const ParquetBlock& block,
                          std::uint64_t version) const {
  if (is_checked(file, block, version)) return;
  const StoredFile& stored = (*files_)[file];
  const bool has_its_labels =
      range_has_crc(stored, block.labels_offset, block.labels_size, block.labels_crc);
  if (version != stored.facts.version) {
    // A file that was only touched, or replaced by a copy, is still good.
    const ParquetFileSummary was = summary(file);
    if (!has_its_labels ||
        !range_has_crc(stored, was.size - was.footer_size, was.footer_size, was.footer_crc)) {
      throw SampleError(text(stored.facts.name, " was changed after the dataset was opened"));
    }
  } else if (!has_its_labels) {
    throw SourceError(text("the index ", published_, " is stale: ", stored.facts.name,
                           " has other labels. Make it again with `pinfeed index`, or leave out ",
                           "index="));
  }
  const std::lock_guard lock(mutex_);
  checked_[{file, block.labels_offset}] = version;
}

bool ParquetImages::read(std::size_t index, Sample& sample) const {
  const Row row = row_of(index);
  const ParquetBlock block = block_of(row);
  const std::uint64_t version = parquet_version_now(file(row.file).facts);
  check(row.file, block, version);
  return live_.find_and_keep({row.file, version, block.offset}, maker(row.file, block))
      ->read(row.place, sample);
}

void ParquetImages::locate(std::size_t index, Wanted& wanted) const {
  const Row row = row_of(index);
  const ParquetBlock block = block_of(row);
  const StoredFile& stored = file(row.file);
  if (!is_checked(row.file, block, stored.facts.version)) {
    wanted.requests.push_back(stored.request(block.labels_offset, block.labels_size));
  }
  wanted.part = live_.find({row.file, stored.facts.version, block.offset}, maker(row.file, block));
}

}  // namespace pinfeed::detail
