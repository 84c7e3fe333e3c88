#include "sources/combined/column_kinds.h"

#include <map>
#include <set>
#include <stdexcept>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// The columns of the first sample that can be read. Empty if the first few are all bad.
std::map<std::string, Value, std::less<>> first_columns(const Source& source) {
  for (std::size_t index = 0; index < std::min<std::size_t>(source.size(), 8); ++index) {
    try {
      Sample sample;
      sample.keeps_depth = true;  // so that a source of deep images has no cause to refuse
      source.read(index, sample);
      return std::move(sample.columns);
    } catch (const SampleError&) {  // the loader reports it when it reads the sample
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> columns_to_make_floats(
    const std::vector<std::shared_ptr<const Source>>& sources,
    const std::vector<std::string>& columns) {
  if (sources.size() < 2 || columns.empty()) return {};
  std::map<std::string, std::set<std::string>> kinds;
  for (const auto& source : sources) {
    for (const auto& [name, value] : first_columns(*source)) kinds[name].insert(kind_of(value));
  }
  const std::set<std::string> both_numbers{kind_of(std::int64_t{}), kind_of(double{})};
  std::vector<std::string> floats;
  for (const std::string& name : columns) {
    const std::set<std::string>& found = kinds[name];
    if (found == both_numbers) {
      floats.push_back(name);
    } else if (found.size() > 1 && name == "label") {
      throw std::invalid_argument(text("Concat: the label is ", *found.begin(),
                                       " in one source and ", *found.rbegin(),
                                       " in another; use a loader for each"));
    }
  }
  return floats;
}

}  // namespace pinfeed::detail
