#include "sources/shards/shard_source.h"

#include "core/text.h"
#include "sources/sample_stamps.h"

namespace pinfeed::detail {

ShardSource::ShardSource(const std::vector<std::string>& paths, const Indexer& index,
                         const Options& options)
    : shards_(paths.begin(), paths.end()),
      index_(index(shards_)),
      label_(options.label),
      label_offset_(options.label_offset),
      labels_(index_.summary.class_names, options.classes, paths.front()) {
  check_contents(options);
  const Labels known_by(options.classes.empty() ? index_.names_in_digest : options.classes,
                        options.classes, paths.front());
  Digest digest;
  for (const std::string& name : index_.names_in_digest) {
    digest.add(known_by.find(name).value_or(kNoClass));
  }
  digest_ = digest.add(label_offset_).add(index_.summary.digest).value();

  reading_.add(options.image)
      .add(label_)
      .add(static_cast<int>(index_.summary.labels))
      .add(labels_.classes().size());
  if (!options.mask.empty()) reading_.add(options.mask);
  for (const auto& [name, kind] : index_.summary.columns)
    reading_.add(name).add(static_cast<int>(kind));
}

void ShardSource::check_contents(const Options& options) const {
  using LabelKind = ShardSummary::LabelKind;
  const ShardSummary& summary = index_.summary;
  const std::string where =
      shards_[0].name() + (shards_.size() == 1 ? "" : text(" and ", shards_.size() - 1, " more"));
  if (size() == 0) throw SourceError(where + ": there are no samples");

  std::string others;
  for (const auto& [name, kind] : summary.columns) {
    if (others.size() < 600) others += text(others.empty() ? ", which have '" : ", '", name, "'");
  }
  if (summary.with_image == 0) {
    throw SourceError(text(where, ": there is no ", options.image, " in the samples", others,
                           "; say which is the image with image="));
  }
  if (!options.mask.empty() && !summary.columns.contains(options.mask)) {
    throw SourceError(text(where, ": there is no '", options.mask, "' in the samples", others,
                           "; say which is the mask with mask="));
  }
  if (summary.labels == LabelKind::none && !label_.empty() && !options.label_is_optional) {
    throw SourceError(text(where, ": there is no '", label_, "' in the samples", others,
                           "; say which is the label with label="));
  }
  if (summary.labels == LabelKind::values && summary.columns.at(label_) == ColumnKind::opaque) {
    throw SourceError(text(where, ": the label '", label_, "' is neither text nor numbers"));
  }
  if (label_offset_ != 0 && summary.labels != LabelKind::ids) {
    throw std::invalid_argument(
        text("label_offset needs integer labels, unlike those of ", printable(where)));
  }
}

bool ShardSource::has_classes() const {
  return index_.summary.labels == ShardSummary::LabelKind::ids ||
         index_.summary.labels == ShardSummary::LabelKind::names;
}

std::int64_t ShardSource::class_of(std::size_t part, std::size_t place) const {
  const std::uint64_t stored = word_at(index_.parts[part].labels, place);
  if (static_cast<std::int64_t>(stored) == kNoLabel) return kNoLabel;
  if (index_.summary.labels == ShardSummary::LabelKind::ids) {
    return static_cast<std::int64_t>(stored + label_offset_);
  }
  require_in_index(stored < labels_.ids().size());
  return labels_.ids()[stored];
}

ColumnKind ShardSource::kind_of(std::string_view column) const {
  const auto found = index_.summary.columns.find(column);
  // Otherwise a member that happens to have this name would pass for the label.
  const bool is_shadowed = column == "label" && label_ != "label";
  return found == index_.summary.columns.end() || is_shadowed ? ColumnKind::opaque : found->second;
}

std::vector<std::string> ShardSource::columns() const {
  std::vector<std::string> names;
  if (index_.summary.labels != ShardSummary::LabelKind::none) names.emplace_back("label");
  for (const auto& [name, kind] : index_.summary.columns) {
    if (name != "label" && kind != ColumnKind::opaque) names.push_back(name);
  }
  return names;
}

std::optional<std::vector<std::int64_t>> ShardSource::labels() const {
  if (!has_classes()) return {};
  std::vector<std::int64_t> all;
  all.reserve(size());
  for (std::size_t part = 0; part < shards_.size(); ++part) {
    for (std::size_t place = 0; place < index_.rows.part_size(part); ++place) {
      const std::int64_t id = class_of(part, place);
      all.push_back(id == kNoLabel ? kNoClass : labels_.listed(id));
    }
  }
  return all;
}

std::optional<std::size_t> ShardSource::typical_bytes() const {
  return index_.summary.total_image_bytes / index_.summary.with_image;
}

std::uint64_t ShardSource::sample_stamp(std::size_t sample) const {
  return file_stamp(shard(index_.rows[sample]).absolute_path());
}

SampleKey ShardSource::key(std::size_t sample) const {
  const Rows::Row row = index_.rows[sample];
  Digest version = reading_;
  version.add(shard(row).stamp().value).add(has_classes() ? class_of(row.part, row.place) : 0);
  return {Digest().add(shard(row).absolute_path()).add(row.place).value(), version.value()};
}

void ShardSource::refuse_changed_shard() {
  throw SampleError("its shard was changed after the dataset was opened");
}

void ShardSource::read_exactly(const Rows::Row& row, std::uint64_t offset,
                               std::span<std::uint8_t> into) const {
  if (shard(row).read(offset, into) == into.size()) return;
  throw SampleError("its shard was truncated after the dataset was opened");
}

void ShardSource::set_label(const Rows::Row& row, const ShardTable::Label& stated,
                            Sample& sample) const {
  if (index_.summary.labels == ShardSummary::LabelKind::none) return;
  if (!has_classes()) {
    const auto found = sample.columns.find(label_);
    if (found == sample.columns.end()) throw SampleError(text("it has no label '", label_, "'"));
    sample.columns["label"] = found->second;
    return;
  }
  const std::int64_t id = class_of(row.part, row.place);
  if (id == kNoLabel) {
    throw SampleError(
        text("its label '", label_, "' is missing, or is not a class",
             std::holds_alternative<std::string>(stated)
                 ? " id as the others are; if they are all names, list them in classes="
                 : ""));
  }
  const auto stored = static_cast<std::int64_t>(word_at(index_.parts[row.part].labels, row.place));
  const auto* number = std::get_if<std::int64_t>(&stated);
  if (index_.summary.labels == ShardSummary::LabelKind::ids) {
    if (number == nullptr || *number != stored) refuse_changed_shard();
  } else {
    const std::string& name = index_.summary.class_names[stored];
    if (number != nullptr ? std::to_string(*number) != name : stated != ShardTable::Label(name)) {
      refuse_changed_shard();
    }
  }
  sample.columns["label"] = labels_.checked(id);
}

}  // namespace pinfeed::detail
