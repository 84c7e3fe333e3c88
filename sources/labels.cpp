#include "sources/labels.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/messages/warnings.h"
#include "core/spelling/unicode.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// The distinct class names, sorted. A name keeps the dataset's spelling, unless it comes in
/// several Unicode forms: then it gets the composed one (NFC).
std::vector<std::string> sorted_classes(const std::vector<std::string>& found) {
  std::unordered_map<std::string, std::string> spellings;
  for (const std::string& name : found) {
    const auto [entry, is_new] = spellings.try_emplace(composed(name), name);
    if (!is_new && entry->second != name) entry->second = entry->first;
  }
  std::vector<std::string> classes;
  classes.reserve(spellings.size());
  for (auto& entry : spellings) classes.push_back(std::move(entry.second));
  std::ranges::sort(classes);
  return classes;
}

bool is_past(std::int64_t id, std::size_t classes) {
  return classes != 0 && std::cmp_greater_equal(id, classes);
}

std::string not_among(std::int64_t id, std::size_t classes) {
  return text(id, " is not among the ", classes, " classes");
}

/// The warning for a negative id other than -1. It is no error, since some losses ignore such an
/// id.
std::string odd_negative(std::int64_t id, std::size_t classes) {
  return text("the label ", not_among(id, classes),
              ", nor the -1 of a sample with no class. It is out of range, but delivered as it is; "
              "leave classes= out if that is meant");
}

}  // namespace

Labels::Labels(const std::vector<std::string>& found, std::vector<std::string> given,
               std::string where)
    : where_(std::move(where)), classes_(given.empty() ? sorted_classes(found) : std::move(given)) {
  for (const std::string& name : classes_) {
    if (!by_name_.emplace(name, by_name_.size()).second) {
      throw std::invalid_argument(text("classes has '", printable(name), "' twice"));
    }
  }
  for (std::size_t id = 0; id < classes_.size(); ++id) by_name_.emplace(composed(classes_[id]), id);
  for (const std::string& name : found) ids_.push_back(id_of(name));
}

std::optional<std::int64_t> Labels::find(std::string_view name) const {
  auto entry = by_name_.find(std::string(name));
  if (entry == by_name_.end()) entry = by_name_.find(composed(name));
  return entry == by_name_.end() ? std::nullopt : std::optional(entry->second);
}

std::int64_t Labels::id_of(std::string_view name) const {
  if (const std::optional<std::int64_t> id = find(name)) return *id;
  throw SourceError(text(where_, ": the class '", name, "' is not among the classes given"));
}

std::int64_t Labels::checked(std::int64_t id, std::size_t classes) {
  if (is_past(id, classes)) throw SampleError("its label " + not_among(id, classes));
  if (id < kNoClass && classes != 0) warn(odd_negative(id, classes));
  return id;
}

std::int64_t Labels::listed(std::int64_t id) const {
  return is_past(id, classes_.size()) ? kNoClass : id;
}

std::optional<std::string> Labels::first_fault(const std::vector<std::int64_t>& ids) const {
  const std::size_t count = classes_.size();
  if (count == 0 || ids.empty()) return {};
  const auto past = std::ranges::find_if(ids, [&](std::int64_t id) { return is_past(id, count); });
  if (past != ids.end()) {
    return text("sample ", past - ids.begin(), ": its label ", not_among(*past, count));
  }
  if (const std::int64_t least = std::ranges::min(ids); least < kNoClass) {
    warn(text(where_, ": ", odd_negative(least, count)));
  }
  return {};
}

bool is_list_or_object(std::string_view label) {
  if (!label.starts_with('[')) return label.starts_with('{');
  const std::size_t first = label.find_first_not_of(" \t\r\n", 1);
  return first != label.npos && std::string_view("{['\"").find(label[first]) != label.npos;
}

void warn_of_odd_names(const std::vector<std::string>& names, std::string_view where) {
  const auto odd = std::ranges::find_if(
      names, [](const std::string& name) { return name == "-1" || is_list_or_object(name); });
  if (odd == names.end()) return;
  warn(text(where, ": the label '", odd->substr(0, 120), "' becomes a class, because the labels ",
            "are text. If it is none, correct or leave out the labels; if it is, pass classes="));
}

void warn_of_one_id(std::string_view first, std::string_view second, std::string_view where) {
  warn(text(where, ": '", first, "' and '", second, "' are read as one class id; pass ",
            "label_type='class' if they are names"));
}

}  // namespace pinfeed::detail
