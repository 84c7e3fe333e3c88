#include "sources/shards/shard_source.h"

#include "core/spelling/lower.h"
#include "core/text.h"
#include "sources/sample_stamps.h"

namespace pinfeed::detail {

namespace {

/// The distinct stems of the shards, as "cat" is of "pets/cat.tar.gz". It adds each shard's place
/// among them to `places`.
std::vector<std::string> stems_of(const std::deque<ShardFile>& shards,
                                  std::vector<std::size_t>& places) {
  std::vector<std::string> stems;
  std::map<std::string, std::size_t> known;
  for (const ShardFile& shard : shards) {
    std::filesystem::path name =
        is_http(shard.name()) ? percent_decoded(shard.name()) : shard.name();
    if (lower(name.extension().string()) == ".gz") name = name.stem();
    const auto [found, is_new] = known.try_emplace(name.stem().string(), stems.size());
    if (is_new) stems.push_back(found->first);
    places.push_back(found->second);
  }
  return stems;
}

}  // namespace

ShardSource::ShardSource(const Shards::Spec& spec, const Indexer& index, const Options& options)
    : shards_(spec),
      index_(index(shards_)),
      label_(options.label),
      label_offset_(options.label_offset),
      labels_(options.label_from_shard ? stems_of(shards_.files, shard_classes_)
                                       : index_.summary.class_names,
              options.classes, shards_.files.front().name()) {
  check_contents(options);
  const Labels known_by(options.classes.empty() ? index_.names_in_digest : options.classes,
                        options.classes, shards_.files.front().name());
  Digest digest;
  for (const std::string& name : index_.names_in_digest) {
    digest.add(known_by.find(name).value_or(kNoClass));
  }
  for (const std::size_t place : shard_classes_) digest.add(labels_.ids()[place]);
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
  const std::size_t more = shards_.files.size() - 1;
  const std::string where =
      shards_.files[0].name() + (more == 0 ? "" : text(" and ", more, " more"));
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
  return !shard_classes_.empty() || index_.summary.labels == ShardSummary::LabelKind::ids ||
         index_.summary.labels == ShardSummary::LabelKind::names;
}

std::int64_t ShardSource::class_of(std::size_t part, std::size_t place) const {
  if (!shard_classes_.empty()) return labels_.ids()[shard_classes_[part]];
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
  // If another column is the label, one that is named "label" is hidden, or it would pass for it.
  const bool is_shadowed = column == "label" && label_ != "label";
  return found == index_.summary.columns.end() || is_shadowed ? ColumnKind::opaque : found->second;
}

std::string ShardSource::name(std::size_t sample) const {
  const Rows::Row row = index_.rows[sample];
  return shard(row).name() + "#" + std::to_string(row.place);
}

std::vector<std::string> ShardSource::columns() const {
  std::vector<std::string> names;
  if (has_classes() || index_.summary.labels != ShardSummary::LabelKind::none)
    names.emplace_back("label");
  for (const auto& [name, kind] : index_.summary.columns) {
    if (name != "label" && kind != ColumnKind::opaque) names.push_back(name);
  }
  return names;
}

std::optional<std::vector<std::int64_t>> ShardSource::labels() const {
  if (!has_classes()) return {};
  std::vector<std::int64_t> all;
  all.reserve(size());
  for (std::size_t part = 0; part < shards_.files.size(); ++part) {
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
  // A remote shard cannot change unseen: every read names the version that was opened.
  const StoredFile::Facts& file = shard(index_.rows[sample]).original().facts;
  return file.is_remote ? file.version : file_stamp(file.identity);
}

SampleKey ShardSource::key(std::size_t sample) const {
  const Rows::Row row = index_.rows[sample];
  const StoredFile::Facts& file = shard(row).original().facts;
  Digest version = reading_;
  version.add(file.version).add(has_classes() ? class_of(row.part, row.place) : 0);
  return {Digest().add(file.identity).add(row.place).value(), version.value()};
}

bool ShardSource::needs_fetching_ahead() const {
  return std::ranges::any_of(shards_.files, [](const ShardFile& shard) {
    return shard.original().facts.is_remote && !shard.is_unpacked();
  });
}

void ShardSource::refuse_changed_shard(const Rows::Row& row) const {
  if (shards_.published) {
    shards_.published->refuse_as_stale(
        text("sample ", row.place, " of ", shard(row).name(), " is not what it says"));
  }
  throw SampleError("its shard was changed after the dataset was opened");
}

void ShardSource::read_exactly(const Rows::Row& row, std::uint64_t offset,
                               std::span<std::uint8_t> into) const {
  if (shard(row).read(offset, into) == into.size()) return;
  throw SampleError("its shard was truncated after the dataset was opened");
}

void ShardSource::set_label(const Rows::Row& row, const ShardTable::Label& stated,
                            Sample& sample) const {
  if (!shard_classes_.empty()) sample.columns["label"] = class_of(row.part, row.place);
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
    if (number == nullptr || *number != stored) refuse_changed_shard(row);
  } else {
    const std::string& name = index_.summary.class_names[stored];
    if (number != nullptr ? std::to_string(*number) != name : stated != ShardTable::Label(name)) {
      refuse_changed_shard(row);
    }
  }
  sample.columns["label"] = labels_.checked(id);
}

}  // namespace pinfeed::detail
