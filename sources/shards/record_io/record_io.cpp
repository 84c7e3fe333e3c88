#include <charconv>

#include "core/text.h"
#include "pinfeed/sources/shards.h"
#include "sources/shards/record_io/record_io_parts.h"
#include "sources/shards/record_io/record_io_samples.h"
#include "sources/shards/shard_source.h"
#include "storage/local/read_file.h"

namespace pinfeed {
namespace detail {
namespace {

bool is_named_like_record_io(std::string_view name) {
  return name.ends_with(".rec") || name.ends_with(".rec.gz");
}

/// The .idx file beside a .rec file, or null if none can be opened.
std::shared_ptr<const StoredFile> idx_beside(const Store& store, const std::string& name) {
  if (!name.ends_with(".rec")) return nullptr;
  try {
    return store.open({name.substr(0, name.size() - 3) + "idx"}, "index").front();
  } catch (const SourceError&) {
    return nullptr;
  }
}

/// Records are found without the .idx file, but only it shows that a .rec file was cut between two
/// of them. Each of its lines is a key and an offset. Returns how many there are.
std::uint64_t check_idx_offsets(const StoredFile& idx, std::uint64_t records_size) {
  constexpr std::size_t kLongestLine = 256;
  ShardWindow window(idx.facts.size, idx.stream());
  std::uint64_t count = 0;
  for (std::uint64_t at = 0; at < window.size();) {
    std::string_view line = window.view_up_to(at, kLongestLine);
    line = line.substr(0, line.find('\n'));
    at += line.size() + 1;
    const std::size_t tab = line.find('\t');
    if (tab == line.npos) continue;
    std::uint64_t offset = 0;
    if (std::from_chars(&line[tab] + 1, line.data() + line.size(), offset).ec != std::errc()) {
      continue;
    }
    ++count;
    if (offset < records_size) continue;
    throw ShardDamage(text("it is truncated: it has ", records_size, " bytes, and ", idx.facts.name,
                           " lists a record at byte ", offset,
                           ". If that index is of another file, remove it"));
  }
  return count;
}

ShardFormat record_io_format(const Store& store) {
  const auto scan_file = [&store](const ShardFile& file, ShardWindow& window, ShardTable& table) {
    scan_record_io_samples(window, table);
    const auto idx = idx_beside(store, file.name());
    const std::uint64_t listed = idx ? check_idx_offsets(*idx, window.size()) : 0;
    if (listed == 0 || listed >= table.rows.size()) return;
    table.warning =
        text(idx->facts.name, " lists ", listed, " records, but all ", table.rows.size(),
             " in the .rec file are samples; to leave some out, use Subset");
  };
  return {"recordio", "label", starts_with_record_magic, scan_record_io_samples, scan_file};
}

class RecordIO : public ShardSource {
 public:
  RecordIO(const std::vector<std::string>& files, const RecordIOOptions& options, NewEntries& made)
      : ShardSource({files, is_named_like_record_io, options.storage, options.index},
                    [&](Shards& shards) {
                      return index_shards(shards, record_io_format(shards.store), made);
                    },
                    {"image", "label", true, 0, options.classes}),
        label_kind_(kind_of("label")) {}

  void locate(std::size_t sample, Wanted& wanted) const override {
    const Rows::Row row = index().rows[sample];
    const RecordIORow record = RecordIORow::decode(row.bytes);
    shard(row).want(record.offset, record.stored_size, wanted);
  }

  void read(std::size_t sample_index, Sample& sample) const override {
    const Rows::Row row = index().rows[sample_index];
    const RecordIORow record = RecordIORow::decode(row.bytes);
    check_sample_size("the record", record.stored_size);
    std::span<std::uint8_t> bytes = sample.allocate(record.stored_size);
    read_exactly(row, record.offset, bytes);
    try {
      bytes = join_record_parts(bytes);
    } catch (const ShardDamage&) {
      refuse_changed_shard(row);
    }
    const std::string_view payload(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const auto head = ImageRecordHead::parse(payload, payload.size());
    if (!head) throw SampleError("the record is damaged: it is too short for its labels");
    sample.bytes = bytes.subspan(head->image_offset());
    if (sample.bytes.empty()) throw SampleError("the record has no image");

    if (label_kind_ == ColumnKind::real) sample.columns["label"] = double{head->first};
    if (label_kind_ == ColumnKind::vector) {
      std::vector<float> labels(head->count > 1 && !record.is_face ? head->count : 1, head->first);
      if (labels.size() > 1) {
        std::memcpy(labels.data(), &payload[ImageRecordHead::kBytes], sizeof(float) * head->count);
      }
      sample.columns["label"] = std::move(labels);
    }
    set_label(row, class_of_float(head->first), sample);
  }

 private:
  ColumnKind label_kind_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Source> record_io(const std::vector<std::string>& files,
                                  const RecordIOOptions& options) {
  return detail::open_shards<detail::RecordIO>(files, options);
}

}  // namespace pinfeed
