#include "python/bindings/bindings.h"

void pinfeed::python::bind_bench(pybind11::module_& /*module*/) {}
