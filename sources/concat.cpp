#include "pinfeed/sources/concat.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/digest.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/class_ids.h"
#include "sources/column_kinds.h"

namespace pinfeed {
namespace {

using detail::text;
using SourceList = std::vector<std::shared_ptr<const Source>>;

/// Throws unless all of the sources have a thing, or none does.
template <class Has>
void require_all_or_none(const SourceList& sources, const Has& has, std::string_view thing,
                         std::string_view remedy) {
  const auto with = std::ranges::find_if(sources, has);
  const auto without = std::ranges::find_if_not(sources, has);
  if (with == sources.end() || without == sources.end()) return;
  throw std::invalid_argument(text("Concat: source ", with - sources.begin(), " has ", thing,
                                   " and source ", without - sources.begin(), " has none; ",
                                   remedy));
}

std::vector<std::string> joint_classes(const SourceList& sources) {
  require_all_or_none(
      sources, [](const auto& source) { return !source->classes().empty(); }, "class names",
      "give it or Concat `classes`, which says what its ids mean");
  std::vector<std::string> first = sources.front()->classes();
  std::set<std::string> all;
  bool same = true;
  for (const auto& source : sources) {
    const std::vector<std::string> own = source->classes();
    same = same && own == first;
    all.insert(own.begin(), own.end());
  }
  if (same) return first;
  return {all.begin(), all.end()};
}

class Concat : public Source {
 public:
  Concat(const SourceList& sources, const ConcatOptions& options)
      : columns_(sources.front()->columns()) {
    require_all_or_none(
        sources, [](const auto& each) { return std::ranges::count(each->columns(), "label") > 0; },
        "labels", "use a loader for each");
    classes_ = options.classes.empty() ? joint_classes(sources) : options.classes;
    for (const auto& source : sources) {
      const std::vector<std::string> own = source->classes(), columns = source->columns();
      const detail::ClassIds ids(own, classes_, text("Concat: source ", parts_.size()));
      parts_.push_back({source, size_, own == classes_ ? std::vector<std::int64_t>{} : ids.ids});
      size_ += source->size();
      std::erase_if(columns_, [&](const auto& name) { return !std::ranges::count(columns, name); });
    }
    floats_ = detail::columns_to_make_floats(sources, columns_);
  }

  std::size_t size() const override { return size_; }

  void read(std::size_t index, Sample& sample) const override {
    const Part& part = part_of(index);
    part.source->read(index - part.start, sample);
    for (const std::string& name : floats_) {
      const auto found = sample.columns.find(name);
      if (found == sample.columns.end()) continue;
      const auto* whole = std::get_if<std::int64_t>(&found->second);
      if (whole != nullptr) found->second = static_cast<double>(*whole);
    }
    if (part.ids.empty()) return;
    const auto label = sample.columns.find("label");
    if (label == sample.columns.end()) return;
    auto* id = std::get_if<std::int64_t>(&label->second);
    if (id == nullptr) {
      throw SourceError(text("Concat: source ", &part - parts_.data(),
                             " has other classes than the whole, and its labels are not class ids, "
                             "so they cannot be renumbered"));
    }
    *id = part.renumbered(*id);
  }

  std::string name(std::size_t index) const override {
    const Part& part = part_of(index);
    return part.source->name(index - part.start);
  }

  std::vector<std::string> columns() const override { return columns_; }
  std::vector<std::string> classes() const override { return classes_; }

  std::size_t class_count() const override {
    if (!classes_.empty()) return classes_.size();
    std::size_t most = 0;
    for (const Part& part : parts_) {
      const std::size_t count = part.source->class_count();
      if (count == 0 && part.source->size() != 0) return 0;
      most = std::max(most, count);
    }
    return most;
  }

  std::optional<std::vector<std::int64_t>> labels() const override {
    std::vector<std::int64_t> all;
    for (const Part& part : parts_) {
      const std::optional<std::vector<std::int64_t>> own = part.source->labels();
      if (!own) return std::nullopt;
      for (const std::int64_t id : *own) all.push_back(part.renumbered(id));
    }
    return all;
  }

  std::optional<std::size_t> typical_bytes() const override {
    std::size_t bytes = 0, samples = 0;
    for (const Part& part : parts_) {
      const std::size_t count = part.source->size();
      if (const auto typical = count > 0 ? part.source->typical_bytes() : std::nullopt) {
        bytes += *typical * count;
        samples += count;
      }
    }
    if (samples == 0) return std::nullopt;
    return bytes / samples;
  }

  std::uint64_t digest() const override {
    detail::Digest digest;
    for (const Part& part : parts_) {
      digest.add(part.start).add(part.source->digest());
      for (const std::int64_t id : part.ids) digest.add(id);
    }
    return digest.value();
  }

 private:
  struct Part {
    std::shared_ptr<const Source> source;
    std::size_t start;
    std::vector<std::int64_t> ids;  // for each of its own; empty if they stay

    /// A negative id stays: it is the usual mark of a sample without a class.
    std::int64_t renumbered(std::int64_t id) const {
      if (ids.empty() || id < 0) return id;
      if (id < std::ssize(ids)) return ids[id];
      throw SampleError(text("its label is ", id, ", but there are ", ids.size(), " classes"));
    }
  };

  const Part& part_of(std::size_t index) const {
    return *std::prev(std::ranges::upper_bound(parts_, index, {}, &Part::start));
  }

  std::vector<Part> parts_;
  std::size_t size_ = 0;
  std::vector<std::string> columns_;
  std::vector<std::string> floats_;  // columns that have integers in only some parts
  std::vector<std::string> classes_;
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
