// A dataset's Parquet files, and its index. Python makes the index, because that needs pyarrow.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "sources/index/index.h"
#include "storage/store.h"

namespace pinfeed::detail {

class ParquetFiles {
 public:
  /// A file's number, an offset and a size.
  using Range = std::tuple<std::size_t, std::uint64_t, std::uint64_t>;

  /// `patterns` are as for expand_shards.
  ParquetFiles(const std::vector<std::string>& patterns, const Storage& storage);

  std::size_t size() const { return files_.size(); }
  const StoredFile& operator[](std::size_t file) const { return *files_.at(file); }

  /// Remote ranges are all fetched at once. Throws SourceError if one goes past its file's end.
  std::vector<std::string> read(const std::vector<Range>& ranges) const;

  /// The index of these files for these `options`: from the cache, or else made by `build`.
  Index cached_index(const std::string& options, const SectionMaker& build) const;
  /// Loads the index at that path or URL, and throws SourceError if it is none. The caller checks
  /// that it is of these files.
  Index published_index(const std::string& path) const;
  static void publish(const Index& index, const std::filesystem::path& path);

 private:
  Store store_;
  std::vector<std::shared_ptr<const StoredFile>> files_;
};

}  // namespace pinfeed::detail
