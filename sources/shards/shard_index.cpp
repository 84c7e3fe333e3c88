// The sections: a hash of the shards' stamps, the summary, and then four for each shard: whether it
// is compressed and its columns' names, its labels, and its rows' ends and bytes.
#include "sources/shards/shard_index.h"

#include <mutex>
#include <thread>
#include <utility>

#include "core/files/cache.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "sources/shards/inflate.h"

namespace pinfeed::detail {
namespace {

/// Runs `task` for each shard, in parallel, and puts the shard's name on what goes wrong.
template <class Task>
void for_each_shard(const char* verb, const std::vector<ShardFile*>& shards, const Task& task) {
  std::uint64_t total = 0;
  for (const ShardFile* shard : shards) total += shard->size();
  Progress progress(text(verb, " ", shards.size(), shards.size() == 1 ? " shard" : " shards"),
                    total);
  progress.run(shards.size(), [&](std::size_t i) {
    try {
      task(i, progress);
    } catch (const ShardDamage& damage) {
      throw SourceError(text(shards[i]->name(), ": ", damage.what()));
    } catch (const SampleError& error) {
      throw SourceError(text(shards[i]->name(), ": ", error.reason()));
    }
  });
}

/// Throws ShardDamage if unpacked data that starts with `head` is not in the format, so that none
/// of it is written to the cache. The format's parser decides, since zeros may be an empty archive.
void require_format(std::string_view head, const ShardFormat& format) {
  constexpr std::size_t kLongestHead = 512;
  head = head.substr(0, kLongestHead);
  if (head.size() < kLongestHead || format.is_plain(head)) return;
  ShardWindow window(head);
  ShardTable unused;
  format.scan(window, unused);
}

void unpack_shards(std::vector<ShardFile*> shards, const ShardFormat& format, NewEntries& made) {
  std::erase_if(shards, [](ShardFile* shard) { return shard->find_unpacked(); });
  std::once_flag announced;
  const auto begin = [&](std::string_view head) {
    require_format(head, format);
    std::call_once(announced, [&] {
      tell(text("unpacking ", shards[0]->name(),
                shards.size() == 1 ? "" : text(" and ", shards.size() - 1, " more"),
                " into the cache, ", (cache_folder() / "unpacked").string(),
                ": gzip has no random access"));
    });
  };
  for_each_shard("unpacking", shards, [&](std::size_t i, Progress& progress) {
    shards[i]->unpack(progress, begin, made);
  });
}

std::vector<ShardTable> scan_shards(std::deque<ShardFile>& files, const ShardFormat& format,
                                    NewEntries& made) {
  std::vector<ShardFile*> shards;
  std::chrono::nanoseconds unsettled_for{0};
  for (ShardFile& file : files) {
    shards.push_back(&file);
    unsettled_for = std::max(unsettled_for, file.original().facts.unsettled_for);
  }
  std::this_thread::sleep_for(unsettled_for);  // any change after this makes the index stale

  std::vector<ShardTable> tables(shards.size());
  constexpr std::size_t kHeadBytes = 512;
  std::vector<Fetches> heads(shards.size());
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const Request head = shards[i]->original().request(0, kHeadBytes);
    if (head.fetcher->is_remote() && head.size != 0) heads[i].push_back(head.start());
  }
  for_each_shard("opening", shards, [&](std::size_t i, Progress& progress) {
    const UsingFetches ahead(heads[i]);
    std::string head(kHeadBytes, '\0');
    head.resize(shards[i]->read(0, {reinterpret_cast<std::uint8_t*>(head.data()), head.size()}));
    tables[i].packed = shards[i]->is_unpacked() || (!format.is_plain(head) && is_deflated(head));
    progress.advance(shards[i]->size());
  });
  std::vector<ShardFile*> packed;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    if (tables[i].packed) packed.push_back(shards[i]);
  }
  unpack_shards(packed, format, made);

  for_each_shard("indexing", shards, [&](std::size_t i, Progress& progress) {
    std::uint64_t reached = 0;
    const ReadAt read = shards[i]->stream();
    ShardWindow window(shards[i]->size(), [&](std::uint64_t offset, std::span<std::uint8_t> into) {
      if (offset > reached) progress.advance(offset - std::exchange(reached, offset));
      return read(offset, into);
    });
    if (format.scan_file) {
      format.scan_file(*shards[i], window, tables[i]);
    } else {
      format.scan(window, tables[i]);
    }
    tables[i].rows.shrink();
    tables[i].labels.shrink_to_fit();
  });
  for (const ShardTable& table : tables) {
    if (!table.warning.empty()) warn(table.warning);
  }
  return tables;
}

Index cached_shard_index(std::deque<ShardFile>& shards, const ShardFormat& format,
                         NewEntries& made) {
  std::string key = format.key;
  Digest digest;
  for (const ShardFile& shard : shards) {
    put_text(key, shard.original().facts.identity);
    digest.add(shard.original().facts.version);
  }
  const std::string stamps = std::to_string(digest.value());
  return cached_index(
      key, [&](const Index& index) { return index[0] == stamps; },
      [&] {
        return BuiltIndex{
            ShardIndex::assemble(scan_shards(shards, format, made), format.label, stamps)};
      },
      &made);
}

}  // namespace

Index ShardIndex::assemble(std::vector<ShardTable> tables, std::string_view label,
                           std::string stamps) {
  using LabelKind = ShardSummary::LabelKind;
  const ShardSummary summary(tables, label);
  std::vector<std::string> sections{std::move(stamps), summary.encode()};
  for (ShardTable& slot : tables) {
    ShardTable table = std::move(slot);  // so that each is freed in turn
    std::vector<std::string_view> names(table.columns.size());
    for (const auto& [name, column] : table.columns) names[column.id] = name;
    std::string& head = sections.emplace_back();
    put_number(head, table.packed ? 1 : 0);
    for (const std::string_view name : names) put_text(head, name);

    const bool has_classes = summary.labels == LabelKind::ids || summary.labels == LabelKind::names;
    const auto labels = reinterpret_cast<const char*>(table.labels.data());
    sections.emplace_back(labels, labels + (has_classes ? 8 * table.labels.size() : 0));
    sections.push_back(std::move(table.rows.ends));
    sections.push_back(std::move(table.rows.bytes));
  }
  return Index(std::move(sections));
}

ShardIndex::ShardIndex(Index sections) : index(std::move(sections)), summary(index[1]) {
  for (std::size_t at = 2; at < index.size(); at += 4) {
    IndexCursor head(index[at]);
    Part& part = parts.emplace_back(Part{head.number() != 0, {}, index[at + 1]});
    while (head.more()) part.columns.push_back(head.text());
    rows.add_part(index[at + 2], index[at + 3]);
  }
}

ShardIndex index_shards(Shards& shards, const ShardFormat& format, NewEntries& made) {
  ShardIndex found(shards.published ? shards.published->for_format(format.key)
                                    : cached_shard_index(shards.files, format, made));
  shards.used.insert_or_assign(format.key, found.index);
  require_in_index(found.parts.size() == shards.files.size());
  std::vector<ShardFile*> packed;
  for (std::size_t i = 0; i < shards.files.size(); ++i) {
    if (found.parts[i].packed) packed.push_back(&shards.files[i]);
  }
  unpack_shards(packed, format, made);
  return found;
}

}  // namespace pinfeed::detail
