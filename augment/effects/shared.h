// The effects' own code, compiled for the host. CMakeLists.txt gives devices the same files.
#pragma once

#include "device/host_prelude.h"
#include "pinfeed/pixel_kernel.h"

namespace pinfeed::detail::kernel {
using namespace pinfeed::pixels;  // NOLINT(google-build-using-namespace)
// clang-format off
#include "device/element.h"
#include "augment/effects/levels.h"
#include "augment/effects/noise.h"
#include "augment/effects/tables.h"
#include "augment/effects/filters.h"
#include "augment/effects/warps.h"
#include "augment/effects/dispatch.h"
#include "augment/effects/compose.h"
#include "augment/effects/program_layout.h"
// clang-format on
}  // namespace pinfeed::detail::kernel
