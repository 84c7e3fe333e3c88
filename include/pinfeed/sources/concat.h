#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed {

struct ConcatOptions {
  /// Class names by id. By default, those of the sources if they all have the same list, and else
  /// their union in sorted order. The ids of a source that has no names count in this list.
  std::vector<std::string> classes{};
};

/// One source after another, with the columns that all have. Classes are matched by name. Labelled
/// sources cannot be joined with unlabelled ones. It reads a sample of each: integers become floats
/// where another source has those. All need the same companions, and all or none boxes. Box labels,
/// instances and keypoints stay if all have them.
std::shared_ptr<Source> concat(const std::vector<std::shared_ptr<const Source>>& sources,
                               const ConcatOptions& options = {});

}  // namespace pinfeed
