#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "pinfeed/sample.h"
#include "sources/parquet/layout.h"
#include "sources/parquet/pages.h"
#include "storage/stored_file.h"

namespace pinfeed::detail {

/// One block of a Parquet file, which is fetched and decoded once for all its images. Safe on any
/// thread.
class BlockPart final : public SharedPart {
 public:
  /// Whether each image can be read by itself, so that only their places are kept in memory.
  static bool is_read_in_place(const StoredFile& file, const ParquetBlock& block) {
    return !file.facts.is_remote && block.codec == ParquetCodec::none;
  }

  BlockPart(std::shared_ptr<const StoredFile> file, const ParquetBlock& block,
            std::uint64_t full_level);

  std::size_t bytes() const override;
  void fetch_ahead() override;

  /// Reads the image in that row of the file into sample.bytes. False if it is null.
  bool read(std::uint64_t row, Sample& sample);

 private:
  /// Starts fetching the block unless that is under way. Returns null once the block is decoded.
  std::shared_ptr<Fetch> start_fetch(bool urgent);
  /// Waits for a remote block's bytes. Null for a local one, or once the block is decoded.
  std::shared_ptr<Fetch> await_fetch();
  void decode();
  PageValues find_values(const std::shared_ptr<Fetch>& fetched) const;
  void read_exactly(std::uint64_t offset, std::span<char> into) const;

  const std::shared_ptr<const StoredFile> file_;
  const ParquetBlock block_;
  const PageFormat format_;

  std::mutex fetch_mutex_;        // never held while waiting
  std::shared_ptr<Fetch> fetch_;  // under fetch_mutex_

  std::mutex decode_mutex_;
  std::atomic<bool> is_decoded_ = false;  // set under decode_mutex_; then nothing below changes
  PageValues values_;
  std::shared_ptr<Fetch> stored_;  // holds the values of a remote block without a codec
  std::optional<std::string> damage_;
};

}  // namespace pinfeed::detail
