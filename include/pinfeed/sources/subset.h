#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed {

/// Sample i is sample `indices[i]` of `source`, with its name, columns and class id. Indices may
/// repeat.
std::shared_ptr<Source> subset(std::shared_ptr<const Source> source,
                               std::vector<std::size_t> indices);

}  // namespace pinfeed
