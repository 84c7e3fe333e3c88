#pragma once

#include <functional>

#include "pinfeed/sources/arrays.h"

namespace pinfeed::detail {

/// Gives an image's label as it is now. It is called from many threads at once.
using LabelOf = std::function<Value(std::size_t index)>;

/// As pinfeed::arrays, but the `count` labels are numbers that are read in place, as the images
/// are.
std::shared_ptr<Source> arrays(ImageArray images, LabelOf label_of, std::size_t count,
                               std::vector<std::string> classes);

}  // namespace pinfeed::detail
