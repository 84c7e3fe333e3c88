// The file is an Index under kPublishedKey. Its first section has each shard's size and a hash of
// the bytes at its two ends. The second has each format's key and how many sections are its own;
// those follow. They are copied whole from the cached indexes, so they include a hash of the
// shards' stamps (times and inodes). Nothing reads that here, but it differs between copies of the
// shards.
#include "sources/shards/published_index.h"

#include <algorithm>

#include "core/hashing/digest.h"
#include "core/text.h"
#include "sources/index/encoding.h"

namespace pinfeed::detail {
namespace {

/// Raise the version with any change to the sections.
constexpr std::string_view kPublishedKey = "published shards 1";

/// Two words for each shard: its size, and a hash of its first and last bytes.
std::string fingerprints_of(const std::deque<ShardFile>& shards) {
  // A tar file ends in up to 10 KiB of zeros.
  constexpr std::uint64_t kHeadBytes = 1 << 10, kTailBytes = 12 << 10;
  std::vector<Fetches> ends(shards.size());
  const auto ends_of = [&](std::size_t shard) {
    const StoredFile& file = shards[shard].original();
    const std::uint64_t head = std::min(kHeadBytes, file.facts.size);
    const std::uint64_t tail = std::min(kTailBytes, file.facts.size);
    return std::array{file.request(0, head), file.request(file.facts.size - tail, tail)};
  };
  for (std::size_t i = 0; i < shards.size(); ++i) {
    for (const Request& end : ends_of(i)) {
      if (end.fetcher->is_remote() && end.size != 0) ends[i].push_back(end.start());
    }
  }
  std::string fingerprints;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    Fetches fetched = std::move(ends[i]);
    const UsingFetches ahead(fetched);
    Digest digest;
    for (const Request& end : ends_of(i)) {
      std::string bytes(end.size, '\0');
      shards[i].original().read(end.offset,
                                {reinterpret_cast<std::uint8_t*>(bytes.data()), end.size});
      digest.add(bytes);
    }
    put_word(fingerprints, shards[i].original().facts.size);
    put_word(fingerprints, digest.value());
  }
  return fingerprints;
}

}  // namespace

PublishedIndex::PublishedIndex(const StoredFile& file, const std::deque<ShardFile>& shards)
    : name_(file.facts.name) {
  const std::optional<Index> whole = stored_index(file, kPublishedKey);
  if (!whole || whole->size() < 2) {
    throw SourceError(text(name_, " is not a whole index of shards in a format that this pinfeed ",
                           "reads; make it with `pinfeed index`"));
  }
  const std::string_view expected = (*whole)[0];
  if (expected.size() / 16 != shards.size()) {
    refuse_as_stale(text("it is for ", expected.size() / 16, " shard(s), not ", shards.size()));
  }
  const std::string fingerprints = fingerprints_of(shards);
  if (const auto differing = std::ranges::mismatch(fingerprints, expected).in1;
      differing != fingerprints.end()) {
    const std::size_t shard = (differing - fingerprints.begin()) / 16;
    refuse_as_stale(text(shards[shard].name(), " is not the file that it has as shard ", shard));
  }
  std::size_t first = 2;
  for (IndexCursor formats((*whole)[1]); formats.more();) {
    const std::string key(formats.text());
    const std::size_t count = formats.number();
    indexes_.emplace(key, whole->slice(first, count));
    first += count;
  }
}

const Index& PublishedIndex::for_format(const std::string& key) const {
  if (const auto found = indexes_.find(key); found != indexes_.end()) return found->second;
  throw SourceError(
      text(name_, " was made for another kind of shard, or with other options. Give ",
           "`pinfeed index` this source's image, label, mask, label_from, label_type and classes"));
}

void PublishedIndex::refuse_as_stale(const std::string& evidence) const {
  throw SourceError(text("the index ", name_, " is stale: ", evidence,
                         ". Make it again with `pinfeed index`, or leave out index="));
}

void PublishedIndex::write(const std::filesystem::path& path, const std::deque<ShardFile>& shards,
                           const IndexesByFormat& indexes) {
  std::string formats;
  for (const auto& [key, index] : indexes) {
    put_text(formats, key);
    put_number(formats, index.size());
  }
  const std::string fingerprints = fingerprints_of(shards);
  std::vector<std::string_view> sections{fingerprints, formats};
  for (const auto& [key, index] : indexes) {
    for (std::size_t i = 0; i < index.size(); ++i) sections.push_back(index[i]);
  }

  write_index_file(path,
                   [&](const Index::Out& out) { Index::write(kPublishedKey, sections, out); });
}

}  // namespace pinfeed::detail
