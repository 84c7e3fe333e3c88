#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace pinfeed::detail {

/// The id of a sample that has no class, as in a test split. It is delivered as it is.
constexpr std::int64_t kNoClass = -1;

/// A source's classes, and the rules by which every source turns its labels into class ids:
///  - A name is a name, whatever its characters. Its composed and decomposed forms are one class.
///  - Names get their ids in sorted order, or from the classes that the user gave.
///  - If there are classes, an id past them is never delivered. Negative ids are.
/// It never changes, so any thread may ask it.
class Labels {
 public:
  /// No classes, so every id passes.
  Labels() = default;
  /// `found` are the distinct names that the dataset uses, in any order, and `given` is the user's
  /// `classes` or empty. A name that `given` lacks is a SourceError. Messages start with `where`.
  Labels(const std::vector<std::string>& found, std::vector<std::string> given, std::string where);

  /// The class names, by id.
  const std::vector<std::string>& classes() const { return classes_; }
  /// The class id of each name in `found`.
  const std::vector<std::int64_t>& ids() const { return ids_; }

  std::optional<std::int64_t> find(std::string_view name) const;
  /// Throws SourceError if there is no such class.
  std::int64_t id_of(std::string_view name) const;

  /// Throws SampleError for an id past the classes, and warns of a negative one other than -1.
  std::int64_t checked(std::int64_t id) const { return checked(id, classes_.size()); }
  static std::int64_t checked(std::int64_t id, std::size_t classes);
  /// What Source::labels shows: kNoClass for an id past the classes.
  std::int64_t listed(std::int64_t id) const;
  /// For a source that knows its ids when it is opened: what is wrong with the first that `checked`
  /// would refuse, or nothing. It warns at most once.
  std::optional<std::string> first_fault(const std::vector<std::int64_t>& ids) const;

 private:
  std::string where_;
  std::vector<std::string> classes_;
  std::vector<std::int64_t> ids_;
  std::unordered_map<std::string, std::int64_t> by_name_;  // as given, and also composed
};

/// Whether a label's text is a list or an object, as JSON and Python write them.
bool is_list_or_object(std::string_view label);

/// Warns of names that are unlikely to be meant as classes. For labels that became classes only
/// because they are text.
void warn_of_odd_names(const std::vector<std::string>& names, std::string_view where);

/// Warns that two labels which are spelled differently, such as "007" and "07", are one class id.
void warn_of_one_id(std::string_view first, std::string_view second, std::string_view where);

}  // namespace pinfeed::detail
