#include "loader/recipe/fields.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "core/text.h"

namespace pinfeed::detail {
namespace {

std::map<std::string, FieldSpec> offered_fields(const FieldChoices& from) {
  using Kind = FieldSpec::Kind;
  std::map<std::string, FieldSpec> offered;
  const auto try_offer = [&](const std::string& name, Kind kind, std::size_t which = 0) {
    return offered.emplace(name, FieldSpec{name, kind, which}).second;
  };
  const auto offer = [&](const std::string& name, Kind kind, std::size_t which = 0) {
    if (try_offer(name, kind, which)) return;
    throw std::invalid_argument(text("'", name, "' names both a ",
                                     kind == Kind::companion ? "companion" : "view",
                                     " and another field"));
  };
  offer("index", Kind::index);
  offer("name", Kind::name);
  offer("valid", Kind::valid);
  offer("crop", Kind::crop);
  for (std::size_t i = 0; i < from.columns.size(); ++i) {
    offer("column:" + from.columns[i], Kind::column, i);
    if (from.columns[i] == "label") offer("label", Kind::column, i);
  }
  const TargetSpec& targets = from.targets;
  if (targets.boxes) offer("boxes", Kind::boxes);
  if (targets.box_labels) offer("box_labels", Kind::box_labels);
  if (targets.instances) offer("instances", Kind::instances);
  if (targets.keypoints) offer("keypoints", Kind::keypoints);
  for (std::size_t i = 0; i < targets.companions.size(); ++i) {
    offer(targets.companions[i].name, Kind::companion, i);
  }
  for (std::size_t i = 0; i < from.views.size(); ++i) {
    offer(from.views[i].name, from.is_raw ? Kind::raw_view : Kind::view, i);
  }
  // Released programs may have views with these names.
  try_offer("size", Kind::size);
  try_offer("transform", Kind::transform);
  return offered;
}

}  // namespace

std::vector<std::string> FieldChoices::default_names() const {
  std::vector<std::string> names;
  for (const View& view : views) names.push_back(view.name);
  for (const CompanionSpec& companion : targets.companions) names.push_back(companion.name);
  if (targets.boxes) names.emplace_back("boxes");
  if (targets.box_labels) names.emplace_back("box_labels");
  if (std::ranges::count(columns, "label") != 0) names.emplace_back("label");
  return names;
}

std::vector<FieldSpec> FieldChoices::look_up(const std::vector<std::string>& names) const {
  const auto offered = offered_fields(*this);
  std::vector<FieldSpec> fields;
  for (std::set<std::string_view> asked; const std::string& name : names) {
    if (!offered.contains(name)) {
      std::string known;
      for (const auto& field : offered)
        known += text(known.empty() ? "'" : ", '", field.first, "'");
      throw std::invalid_argument(text("fields: there is no '", name, "'; there are ", known));
    }
    if (!asked.insert(name).second) {
      throw std::invalid_argument(text("fields has '", name, "' twice"));
    }
    fields.push_back(offered.at(name));
  }
  return fields;
}

}  // namespace pinfeed::detail
