#include "pinfeed/sources/concat.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <stdexcept>

#include "core/hashing/digest.h"
#include "core/spelling/unicode.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/combined/column_kinds.h"
#include "sources/combined/source_memo.h"
#include "sources/labels.h"
#include "sources/stored_source.h"

namespace pinfeed {
namespace {

using detail::text;
using SourceList = std::vector<std::shared_ptr<const Source>>;

/// A source that one or more parts of the Concat are, or are subsets of.
struct Origin {
  std::size_t first_part;
  std::vector<std::string> classes;
  std::set<std::string> columns;
  TargetSpec targets;
  /// The Concat's id for each of `classes`. Empty if ids stay as they are.
  std::vector<std::int64_t> ids{};
  /// A hash of all that the Concat changes in this source's samples, for their cache keys.
  detail::Digest changes{};
};

/// Throws unless all of the sources have a thing, or none does.
template <class Has>
void require_all_or_none(const std::vector<Origin>& origins, const Has& has, std::string_view thing,
                         std::string_view remedy) {
  const auto with = std::ranges::find_if(origins, has);
  const auto without = std::ranges::find_if_not(origins, has);
  if (with == origins.end() || without == origins.end()) return;
  throw std::invalid_argument(text("Concat: source ", with->first_part, " has ", thing,
                                   " and source ", without->first_part, " has none; ", remedy));
}

detail::Labels joint_labels(const std::vector<Origin>& origins) {
  require_all_or_none(
      origins, [](const Origin& origin) { return !origin.classes.empty(); }, "class names",
      "give it or Concat `classes`, which says what its ids mean");
  const std::vector<std::string>& first = origins.front().classes;
  const auto same_name = [](const std::string& a, const std::string& b) {
    return a == b || detail::composed(a) == detail::composed(b);
  };
  std::set<std::string> all;
  bool same = true;
  for (const Origin& origin : origins) {
    same = same && std::ranges::equal(origin.classes, first, same_name);
    all.insert(origin.classes.begin(), origin.classes.end());
  }
  return {{all.begin(), all.end()}, same ? first : std::vector<std::string>{}, "Concat"};
}

std::string describe_companions(const TargetSpec& targets) {
  constexpr std::array kKinds{"Masks", "Images", "Planes"};
  std::string all;
  for (const CompanionSpec& each : targets.companions) {
    all += text(all.empty() ? "'" : ", '", detail::printable(each.name), "' (",
                kKinds.at(static_cast<std::size_t>(each.kind)),
                each.scale == 1 ? "" : text(" at scale ", each.scale), ")");
  }
  return all.empty() ? "none" : all;
}

TargetSpec joint_targets(const std::vector<Origin>& origins) {
  require_all_or_none(
      origins, [](const Origin& origin) { return origin.targets.boxes; }, "boxes",
      "use a loader for each");
  TargetSpec joint = origins.front().targets;
  for (const Origin& origin : origins) {
    if (origin.targets.companions != joint.companions) {
      throw std::invalid_argument(
          text("Concat: the companions of source 0 are ", describe_companions(joint),
               ", and those of source ", origin.first_part, " are ",
               describe_companions(origin.targets), "; all need the same, in the same order"));
    }
    joint.box_labels = joint.box_labels && origin.targets.box_labels;
    joint.instances = joint.instances && origin.targets.instances;
    joint.keypoints = joint.keypoints && origin.targets.keypoints;
  }
  return joint;
}

class Concat : public Source, public detail::StoredSource {
 public:
  Concat(const SourceList& sources, const ConcatOptions& options)
      : columns_(sources.front()->columns()) {
    for (std::map<const Source*, std::size_t> known; const auto& source : sources) {
      const auto [origin, is_new] = known.try_emplace(&detail::whole_of(*source), origins_.size());
      if (is_new) {
        const std::vector<std::string> columns = source->columns();
        origins_.push_back({parts_.size(),
                            source->classes(),
                            {columns.begin(), columns.end()},
                            source->target_spec()});
      }
      parts_.push_back({source, detail::StoredSource::of(*source), size_, origin->second});
      size_ += source->size();
    }
    targets_ = joint_targets(origins_);
    require_all_or_none(
        origins_, [](const Origin& origin) { return origin.columns.contains("label"); }, "labels",
        "use a loader for each");
    labels_ = options.classes.empty() ? joint_labels(origins_)
                                      : detail::Labels({}, options.classes, "Concat");
    for (Origin& origin : origins_) {
      std::erase_if(columns_, [&](const auto& name) { return !origin.columns.contains(name); });
      if (origin.classes != labels_.classes()) match_classes(origin);
    }
    floats_ = detail::columns_to_make_floats(sources, columns_);
    for (Origin& origin : origins_) {
      origin.changes.add(labels_.classes().size());
      for (const std::int64_t id : origin.ids) origin.changes.add(id);
      for (const std::string& name : floats_) origin.changes.add(name);
      if (!targets_.boxes) continue;
      for (const bool has : {targets_.box_labels, targets_.instances, targets_.keypoints}) {
        origin.changes.add(has ? 1 : 0);
      }
    }
  }

  std::size_t size() const override { return size_; }

  void read(std::size_t index, Sample& sample) const override {
    const Part& part = part_of(index);
    const Origin& origin = origins_[part.origin];
    part.source->read(index - part.start, sample);
    if (targets_.boxes) join_objects(origin, sample.objects);
    for (const std::string& name : floats_) {
      const auto found = sample.columns.find(name);
      if (found == sample.columns.end()) continue;
      const auto* whole = std::get_if<std::int64_t>(&found->second);
      if (whole != nullptr) found->second = static_cast<double>(*whole);
    }
    const auto label = sample.columns.find("label");
    if (label == sample.columns.end()) return;
    if (auto* id = std::get_if<std::int64_t>(&label->second)) {
      renumber(origin, *id);
    } else if (!origin.ids.empty()) {
      throw SourceError(text("Concat: source ", &part - parts_.data(),
                             " has other classes than the whole, and its labels are not class ids, "
                             "so they cannot be renumbered"));
    }
  }

  std::string name(std::size_t index) const override {
    const Part& part = part_of(index);
    return part.source->name(index - part.start);
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    const Part& part = part_of(index);
    return part.source->sample_stamp(index - part.start);
  }

  std::string location() const override {
    if (std::ranges::count(parts_, nullptr, &Part::stored) != 0) return {};
    return text(parts_.front().stored->location(), " and ", origins_.size() - 1, " more");
  }

  detail::SampleKey key(std::size_t index) const override {
    const Part& part = part_of(index);
    const detail::SampleKey own = part.stored->key(index - part.start);
    return {own.place, detail::Digest(origins_[part.origin].changes).add(own.version).value()};
  }

  std::uint64_t place(std::size_t index) const override {
    const Part& part = part_of(index);
    return part.stored->place(index - part.start);
  }

  void locate(std::size_t index, detail::Wanted& wanted) const override {
    const Part& part = part_of(index);
    if (const auto* located = of_any_part(*part.source))
      located->locate(index - part.start, wanted);
  }

  bool needs_fetching_ahead() const override {
    return std::ranges::any_of(parts_, [](const Part& part) {
      const auto* located = of_any_part(*part.source);
      return located != nullptr && located->needs_fetching_ahead();
    });
  }

  std::string random_read_advice() const override {
    for (const Part& part : parts_) {
      const auto* located = of_any_part(*part.source);
      std::string advice = located != nullptr ? located->random_read_advice() : "";
      if (!advice.empty()) return advice;
    }
    return {};
  }

  std::vector<std::string> columns() const override { return columns_; }
  std::vector<std::string> classes() const override { return labels_.classes(); }
  TargetSpec target_spec() const override { return targets_; }

  std::size_t class_count() const override {
    if (!labels_.classes().empty()) return labels_.classes().size();
    const detail::SourceMemo memo;
    std::size_t most = 0;
    for (const Part& part : parts_) {
      const std::size_t count = memo.of<&Source::class_count>(*part.source);
      if (count == 0 && part.source->size() != 0) return 0;
      most = std::max(most, count);
    }
    return most;
  }

  std::optional<std::vector<std::int64_t>> labels() const override {
    const detail::SourceMemo memo;
    std::vector<std::int64_t> all;
    for (const Part& part : parts_) {
      const auto& own = memo.of<&Source::labels>(*part.source);
      if (!own) return std::nullopt;
      for (const std::int64_t id : *own) all.push_back(renumbered(origins_[part.origin], id));
    }
    return all;
  }

  std::optional<std::size_t> typical_bytes() const override {
    const detail::SourceMemo memo;
    std::size_t bytes = 0, samples = 0;
    for (const Part& part : parts_) {
      const std::size_t count = part.source->size();
      if (count == 0) continue;
      if (const auto typical = memo.of<&Source::typical_bytes>(*part.source)) {
        bytes += *typical * count;
        samples += count;
      }
    }
    if (samples == 0) return std::nullopt;
    return bytes / samples;
  }

  std::uint64_t digest() const override {
    const detail::SourceMemo memo;
    detail::Digest digest;
    for (const Part& part : parts_) {
      digest.add(part.start).add(memo.of<&Source::digest>(*part.source));
      for (const std::int64_t id : origins_[part.origin].ids) digest.add(id);
    }
    return digest.value();
  }

 private:
  struct Part {
    std::shared_ptr<const Source> source;
    const detail::StoredSource* stored;
    std::size_t start;
    std::size_t origin;
  };

  void match_classes(Origin& origin) const {
    bool stay = origin.classes.size() == labels_.classes().size();
    for (const std::string& name : origin.classes) {
      const std::optional<std::int64_t> id = labels_.find(name);
      if (!id) {
        throw SourceError(text("Concat: source ", origin.first_part, ": the class '", name,
                               "' is not among the classes given"));
      }
      stay = stay && *id == std::ssize(origin.ids);
      origin.ids.push_back(*id);
    }
    if (stay) origin.ids.clear();
  }

  /// How many ids a source may use. Without names of its own, it uses the Concat's.
  std::size_t id_count(const Origin& origin) const {
    return origin.ids.empty() ? labels_.classes().size() : origin.ids.size();
  }

  std::int64_t renumbered(const Origin& origin, std::int64_t id) const {
    if (origin.ids.empty() || id < 0) return labels_.listed(id);
    return id < std::ssize(origin.ids) ? origin.ids[id] : detail::kNoClass;
  }

  /// Throws SampleError for an id that its source may not use.
  void renumber(const Origin& origin, std::int64_t& id) const {
    if (id >= 0 || origin.classes.empty()) detail::Labels::checked(id, id_count(origin));
    id = renumbered(origin, id);
  }

  void join_objects(const Origin& origin, Objects& objects) const {
    if (!targets_.box_labels) objects.labels.clear();
    if (!targets_.instances) objects.instances.clear();
    if (!targets_.keypoints) {
      objects.keypoints.clear();
      objects.keypoints_each = 0;
    }
    for (std::int64_t& id : objects.labels) renumber(origin, id);
  }

  const Part& part_of(std::size_t index) const {
    return *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::start));
  }

  std::vector<Part> parts_;
  std::vector<Origin> origins_;
  std::size_t size_ = 0;
  std::vector<std::string> columns_;
  std::vector<std::string> floats_;  // columns that have integers in only some parts
  detail::Labels labels_;
  TargetSpec targets_;
};

}  // namespace

std::shared_ptr<Source> concat(const SourceList& sources, const ConcatOptions& options) {
  if (sources.empty()) throw std::invalid_argument("Concat: there are no sources");
  if (std::ranges::count(sources, nullptr) > 0) {
    throw std::invalid_argument("Concat: a source is null");
  }
  return std::make_shared<Concat>(sources, options);
}

}  // namespace pinfeed
