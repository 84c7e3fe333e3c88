#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "device/backend.h"

namespace pinfeed::detail {

struct BuiltProgram {
  /// Everything that the binary depends on: device, driver, options and source.
  std::string key;
  std::shared_ptr<const Program> program;
};

/// Compiles kernel text after the prelude, unless the disk cache has the result.
std::shared_ptr<const BuiltProgram> build_program(const Device& device, std::string_view source);

}  // namespace pinfeed::detail
