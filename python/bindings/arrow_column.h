#pragma once

#include "python/bindings/bindings.h"
#include "sources/tables/arrow_column.h"

namespace pinfeed::python {

/// Takes a pinfeed._sources.arrow_column.Column, which must outlive the result.
detail::ArrowColumn arrow_column(py::handle column);

}  // namespace pinfeed::python
