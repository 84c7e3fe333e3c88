// The effects' own code, compiled for the host. CMakeLists.txt gives devices the same files.
#pragma once

#include "core/host_prelude.h"
#include "pinfeed/pixel_kernel.h"
#include "plan/steps.h"

namespace pinfeed::detail::kernel {
using namespace pinfeed::pixels;  // NOLINT(google-build-using-namespace)
// clang-format off
#include "device/memory/element.h"
#include "render/effects/levels.h"
#include "render/effects/noise.h"
#include "render/effects/tables.h"
#include "render/effects/filters.h"
#include "render/effects/warps.h"
#include "render/effects/dispatch.h"
#include "render/effects/compose.h"
// clang-format on
}  // namespace pinfeed::detail::kernel
