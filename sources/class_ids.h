#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinfeed::detail {

/// A dataset's classes.
struct ClassIds {
  /// `found` are the distinct names that the dataset uses, in any order. They get ids in sorted
  /// order, or their places in `given`. A name that `given` lacks is a SourceError, which starts
  /// with `where`.
  ClassIds(const std::vector<std::string>& found, std::vector<std::string> given,
           const std::string& where);

  std::vector<std::string> names;  ///< by id
  std::vector<std::int64_t> ids;   ///< for each of `found`
};

}  // namespace pinfeed::detail
