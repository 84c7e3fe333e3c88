#include "core/text.h"
#include "pinfeed/sources/shards.h"
#include "sources/shards/shard_source.h"
#include "sources/shards/tf_record/example.h"
#include "sources/shards/tf_record/record_samples.h"
#include "storage/local/read_file.h"

namespace pinfeed {
namespace detail {
namespace {

/// "a.tfrecord", "a.tfrec.gz", "a.record" or "train-00000-of-01024", but not their side files.
bool is_named_like_records(std::string_view name) {
  for (const char* side : {".idx", ".index", ".json", ".txt", ".crc", ".md5"}) {
    if (name.ends_with(side)) return false;
  }
  return name.find(".tfrec") != name.npos || name.find(".record") != name.npos ||
         name.find("-of-") != name.npos;
}

ShardFormat record_format(const TFRecordOptions& options) {
  const RecordChoices choices{options.image, options.label, !options.classes.empty()};
  std::string key = choices.label_is_class ? "tfrecord of classes " : "tfrecord ";
  put_text(key, options.image);
  put_text(key, options.label);
  return {key, options.label, is_frame_head, [choices](ShardWindow& window, ShardTable& table) {
            scan_record_samples(window, choices, table);
          }};
}

std::optional<Value> feature_value(const ExampleFeature& feature, ColumnKind kind,
                                   std::string_view frame) {
  if (kind == ColumnKind::text && !feature.texts.empty()) {
    std::string lines;
    for (const ByteRange& range : feature.texts) {
      if (&range != feature.texts.data()) lines.push_back('\n');
      lines.append(frame.substr(range.offset, range.size));
    }
    return lines;
  }
  if (kind == ColumnKind::vector) {
    std::vector<float> row = feature.floats;
    row.insert(row.end(), feature.integers.begin(), feature.integers.end());
    return row;
  }
  if (kind == ColumnKind::real && feature.floats.size() == 1) return double{feature.floats[0]};
  if (feature.integers.size() != 1) return {};
  if (kind == ColumnKind::real) return static_cast<double>(feature.integers[0]);
  if (kind == ColumnKind::integer) return feature.integers[0];
  return {};
}

ShardTable::Label stated_label(const ExampleFeature& feature, std::string_view frame) {
  if (feature.integers.size() == 1) return feature.integers[0];
  if (feature.texts.size() != 1) return {};
  return std::string(frame.substr(feature.texts[0].offset, feature.texts[0].size));
}

class TFRecord : public ShardSource {
 public:
  TFRecord(const std::vector<std::string>& files, const TFRecordOptions& options, NewEntries& made)
      : ShardSource(
            {files, is_named_like_records, options.storage, options.index},
            [&](Shards& shards) { return index_shards(shards, record_format(options), made); },
            {text("image '", options.image, "'"), options.label,
             options.label == TFRecordOptions().label, options.label_offset, options.classes}),
        image_(options.image) {}

  void locate(std::size_t sample, Wanted& wanted) const override {
    const Rows::Row row = index().rows[sample];
    IndexCursor stored(row.bytes);
    const std::uint64_t offset = stored.number();
    shard(row).want(offset, kFrameHead + stored.number() + kFrameTail, wanted);
  }

  void read(std::size_t sample_index, Sample& sample) const override {
    const Rows::Row row = index().rows[sample_index];
    IndexCursor stored(row.bytes);
    const std::uint64_t offset = stored.number();
    const std::uint64_t length = stored.number();
    check_sample_size("the record", length);
    const std::span<std::uint8_t> bytes = sample.allocate(kFrameHead + length + kFrameTail);
    read_exactly(row, offset, bytes);
    const std::string_view frame(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (!frame_is_intact(frame)) throw SampleError("the record is damaged: its checksum is wrong");

    bool has_image = false;
    ShardTable::Label label;
    for (ExampleFeature& feature : features_of(frame)) {
      if (feature.name == label_column()) label = stated_label(feature, frame);
      if (feature.name == image_) {
        if (feature.texts.size() > 1) {
          throw SampleError(text("its '", image_, "' holds ", feature.texts.size(), " images"));
        }
        has_image = !feature.texts.empty();
        if (has_image) sample.bytes = bytes.subspan(feature.texts[0].offset, feature.texts[0].size);
      } else if (auto value = feature_value(feature, kind_of(feature.name), frame)) {
        sample.columns[std::move(feature.name)] = std::move(*value);
      }
    }
    if (!has_image) throw SampleError(text("it has no image '", image_, "'"));
    set_label(row, label, sample);
  }

 private:
  std::vector<ExampleFeature> features_of(std::string_view frame) const {
    try {
      ShardWindow window(frame);
      return parse_example(window, {kFrameHead, frame.size() - kFrameHead - kFrameTail},
                           label_column());
    } catch (const ShardDamage& damage) {
      throw SampleError(damage.what());
    }
  }

  std::string image_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Source> tf_record(const std::vector<std::string>& files,
                                  const TFRecordOptions& options) {
  return detail::open_shards<detail::TFRecord>(files, options);
}

}  // namespace pinfeed
