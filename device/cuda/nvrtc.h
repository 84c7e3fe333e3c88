#pragma once

#include <string>

namespace pinfeed::detail::cuda {

/// Floats must round as the host's do.
constexpr const char* kCompileOptions = "--fmad=false";

/// Compiles for compute capability `architecture` (90 for 9.0), to what cuModuleLoadData takes.
/// Throws DeviceError if NVRTC is missing or the source is wrong.
std::string compile(const std::string& source, int architecture);

}  // namespace pinfeed::detail::cuda
