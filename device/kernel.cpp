#include "device/kernel.h"

namespace pinfeed::detail {

std::shared_ptr<Program> build_program(const Device& device, std::string_view source) {
  const std::string prelude =
#include "prelude.inc"
      ;
  return device.backend().compile(prelude + std::string(source));
}

}  // namespace pinfeed::detail
