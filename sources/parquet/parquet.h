#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sources/parquet/images.h"
#include "sources/tables/arrow.h"

namespace pinfeed::detail {

/// `table` has all but the encoded images. `classes` is as for `arrow`, and `options` spells out
/// which columns were chosen.
std::shared_ptr<Source> parquet(std::shared_ptr<const ParquetImages> images, ArrowTable table,
                                std::vector<std::string> classes, std::string_view options);

}  // namespace pinfeed::detail
