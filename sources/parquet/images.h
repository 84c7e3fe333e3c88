#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sources/parquet/files.h"
#include "sources/parquet/live_blocks.h"

namespace pinfeed::detail {

/// The column of encoded images in a dataset's Parquet files. Safe on any thread.
class ParquetImages {
 public:
  /// `published` is the name of the index if the user gave it, and otherwise empty.
  ParquetImages(std::shared_ptr<const ParquetFiles> files, Index index, std::string published);

  struct Row {
    std::size_t file;
    std::uint64_t place;
  };
  Row row_of(std::size_t sample) const;
  const StoredFile& file(std::size_t number) const { return (*files_)[number]; }

  /// Reads the encoded image into sample.bytes. Returns false if the image is null.
  bool read(std::size_t index, Sample& sample) const;
  void locate(std::size_t index, Wanted& wanted) const;

  struct Totals {
    std::uint64_t rows = 0;
    std::uint64_t null_images = 0;
    std::uint64_t unpacked_bytes = 0;
    /// These two count the blocks that must be read whole: their bytes, and the bytes that would be
    /// read if each row read its block again.
    std::uint64_t whole_block_bytes = 0;
    double bytes_row_by_row = 0;
  };
  const Totals& totals() const { return totals_; }

 private:
  ParquetFileSummary summary(std::size_t file) const;
  std::string_view blocks(std::size_t file) const;
  ParquetBlock block_of(Row row) const;
  LiveBlocks::Make maker(std::size_t file, const ParquetBlock& block) const;

  /// Whether the index is known to hold for the block, in that version of its file.
  bool is_checked(std::size_t file, const ParquetBlock& block, std::uint64_t version) const;
  /// Throws if the file is not what the index was made from.
  void check(std::size_t file, const ParquetBlock& block, std::uint64_t version) const;

  std::shared_ptr<const ParquetFiles> files_;
  Index index_;
  std::string published_;
  std::vector<std::uint64_t> ends_;  // of each file, in rows
  Totals totals_;
  mutable LiveBlocks live_;

  mutable std::mutex mutex_;
  /// Under mutex_: the version that was checked, by the file and the offset of a group's labels.
  mutable std::map<std::pair<std::size_t, std::uint64_t>, std::uint64_t> checked_;
};

}  // namespace pinfeed::detail
