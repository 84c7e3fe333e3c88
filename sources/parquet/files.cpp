#include "sources/parquet/files.h"

#include <algorithm>
#include <thread>

#include "core/messages/progress.h"
#include "core/text.h"
#include "sources/index/encoding.h"
#include "sources/parquet/layout.h"
#include "sources/shards/paths.h"

namespace pinfeed::detail {
namespace {

/// Raise the version with any change to the sections, which
/// python/pinfeed/_sources/parquet/index.py describes. A key's length is a multiple of 8, so that
/// Arrow's buffers in them are aligned.
constexpr std::string_view kParquetIndexKey = "parquet index 1 ";

bool is_parquet_name(std::string_view name) {
  return name.ends_with(".parquet") || name.ends_with(".parq") || name.ends_with(".pq");
}

}  // namespace

ParquetFiles::ParquetFiles(const std::vector<std::string>& patterns, const Storage& storage)
    : store_(storage),
      files_(store_.open(expand_shards(store_, patterns, is_parquet_name), "Parquet file")) {}

std::vector<std::string> ParquetFiles::read(const std::vector<Range>& ranges) const {
  std::vector<Fetches> fetches(ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto [number, offset, size] = ranges[i];
    const StoredFile& file = (*this)[number];
    if (offset > file.facts.size || size > file.facts.size - offset) {
      throw SourceError(text(file.facts.name, " is damaged: its footer points past its end"));
    }
    if (file.facts.is_remote && size != 0) fetches[i].push_back(file.request(offset, size).start());
  }
  std::vector<std::string> all;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto [number, offset, size] = ranges[i];
    const StoredFile& file = (*this)[number];
    Fetches fetched = std::move(fetches[i]);
    const UsingFetches ahead(fetched);
    std::string& bytes = all.emplace_back(size, '\0');
    try {
      if (file.read(offset, {reinterpret_cast<std::uint8_t*>(bytes.data()), size}) != size) {
        throw SampleError("it was truncated while it was opened");
      }
    } catch (const SampleError& error) {
      throw SourceError(text(file.facts.name, ": ", error.reason()));
    }
  }
  return all;
}

Index ParquetFiles::cached_index(const std::string& options, const SectionMaker& build) const {
  std::string key(kParquetIndexKey);
  put_text(key, options);
  std::string versions;
  std::chrono::nanoseconds unsettled_for{0};
  for (const auto& file : files_) {
    put_text(key, file->facts.identity);
    put_word(versions, file->facts.version);
    unsettled_for = std::max(unsettled_for, file->facts.unsettled_for);
  }
  key.append(7 - (key.size() + 7) % 8, ' ');

  const auto is_fresh = [&](const Index& index) { return index[0] == versions; };
  const Index index = streamed_index(key, is_fresh, [&](const Index::Out& add_section) {
    // After this, any change to a file gives it another version.
    std::this_thread::sleep_for(unsettled_for);
    add_section(versions);
    ProgressLine line(std::chrono::milliseconds(500));
    double added = 0;
    build([&](std::string_view section) {
      line.show(added++ / static_cast<double>(1 + size() * kSectionsOfAParquetFile),
                "pinfeed: indexing Parquet files");
      add_section(section);
    });
  });
  return index.slice(1, index.size() - 1);
}

Index ParquetFiles::published_index(const std::string& path) const {
  const std::shared_ptr<const StoredFile> file = store_.open({path}, "index").front();
  if (std::optional<Index> index = stored_index(*file, kParquetIndexKey)) return std::move(*index);
  throw SourceError(text(file->facts.name, " is not a whole index of Parquet files in a format ",
                         "that this pinfeed reads; make it with `pinfeed index`"));
}

void ParquetFiles::publish(const Index& index, const std::filesystem::path& path) {
  write_index_file(path, [&](const Index::Out& out) { index.write(kParquetIndexKey, out); });
}

}  // namespace pinfeed::detail
