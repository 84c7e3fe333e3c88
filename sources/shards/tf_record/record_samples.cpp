#include "sources/shards/tf_record/record_samples.h"

#include "sources/shards/tf_record/example.h"

namespace pinfeed::detail {
namespace {

/// The kind of column that the feature needs. Nothing if it has no values.
std::optional<ColumnKind> feature_kind(const ExampleFeature& feature,
                                       const RecordChoices& choices) {
  if (feature.name == choices.image) return ColumnKind::opaque;
  if (!feature.texts.empty()) {
    std::uint64_t size = 0;
    for (const ByteRange& range : feature.texts) size += range.size;
    const bool fits = size <= kLargestColumnBytes || feature.name == choices.label;
    return fits ? ColumnKind::text : ColumnKind::opaque;
  }
  const std::size_t count = feature.integers.size() + feature.floats.size();
  if (count == 0) return {};
  if (count > 1) return ColumnKind::vector;
  return feature.floats.empty() ? ColumnKind::integer : ColumnKind::real;
}

ShardTable::Label feature_class(ShardWindow& window, const ExampleFeature& feature,
                                const RecordChoices& choices) {
  if (feature.integers.size() == 1) return feature.integers[0];
  if (!choices.label_is_class || feature.texts.size() != 1) return {};
  return std::string(window.view(feature.texts[0].offset, feature.texts[0].size));
}

/// A record's features. There are none for a damaged record, which is a bad sample when it is read.
std::vector<ExampleFeature> trusted_features(ShardWindow& window, ByteRange data,
                                             const RecordChoices& choices,
                                             const ShardTable& table) {
  constexpr std::uint64_t kLongestRecord = std::uint64_t{1} << 30;
  if (data.size > kLongestRecord) return {};
  std::vector<ExampleFeature> features;
  try {
    features = parse_example(window, data, choices.label);
  } catch (const ShardDamage&) {
    return {};
  }
  // Indexing does not read the images, and so cannot verify every checksum. It does verify a record
  // that would add a column or a class or change a kind, since damage there would affect the
  // others.
  const bool affects_others = std::ranges::any_of(features, [&](const ExampleFeature& feature) {
    if (feature.name == choices.label) {
      const ShardTable::Label label = feature_class(window, feature, choices);
      const auto* name = std::get_if<std::string>(&label);
      if (name != nullptr && !table.names.contains(*name)) return true;
    }
    const auto kind = feature_kind(feature, choices);
    const auto known = table.columns.find(feature.name);
    return kind && (known == table.columns.end() || known->second.kind < *kind);
  });
  if (affects_others && !frame_is_intact(window.view(data.offset - kFrameHead,
                                                     kFrameHead + data.size + kFrameTail))) {
    return {};
  }
  return features;
}

}  // namespace

void scan_record_samples(ShardWindow& window, const RecordChoices& choices, ShardTable& table) {
  for (std::uint64_t at = 0; at < window.size();) {
    const ByteRange data{at + kFrameHead, frame_length(window, at)};
    const std::vector<ExampleFeature> features = trusted_features(window, data, choices, table);
    ShardTable::Label label;
    // A damaged record is taken to have an image, so that reading it says what is wrong.
    auto image_bytes = features.empty() ? std::optional(data.size) : std::nullopt;
    for (const ExampleFeature& feature : features) {
      const bool is_label = !choices.label.empty() && feature.name == choices.label;
      if (const auto kind = feature_kind(feature, choices)) {
        table.note_column(feature.name, *kind, is_label);
      }
      if (is_label) label = feature_class(window, feature, choices);
      if (feature.name == choices.image && !feature.texts.empty()) {
        image_bytes = feature.texts[0].size;
      }
    }
    put_number(table.rows.bytes, at);
    put_number(table.rows.bytes, data.size);
    table.digest.add(window.view(data.offset + data.size, kFrameTail));  // records have no names
    table.add_to_digest(label);
    table.end_sample(label, image_bytes);
    at = data.offset + data.size + kFrameTail;
  }
}

}  // namespace pinfeed::detail
