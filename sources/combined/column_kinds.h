#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed::detail {

/// Those of `columns` that are integers in some sources and floats in others, going by one sample
/// of each. Throws std::invalid_argument if labels differ in any other way.
std::vector<std::string> columns_to_make_floats(
    const std::vector<std::shared_ptr<const Source>>& sources,
    const std::vector<std::string>& columns);

}  // namespace pinfeed::detail
