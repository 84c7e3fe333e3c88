#include "sources/class_ids.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

ClassIds::ClassIds(const std::vector<std::string>& found, std::vector<std::string> given,
                   const std::string& where)
    : names(std::move(given)) {
  if (names.empty()) {
    names = found;
    std::ranges::sort(names);
  }
  std::map<std::string_view, std::int64_t> by_name;
  for (const std::string& name : names) {
    if (!by_name.emplace(name, by_name.size()).second) {
      throw std::invalid_argument(text("classes has '", name, "' twice"));
    }
  }
  for (const std::string& name : found) {
    if (!by_name.contains(name)) {
      throw SourceError(text(where, ": the class '", name, "' is not among the classes given"));
    }
    ids.push_back(by_name[name]);
  }
}

}  // namespace pinfeed::detail
