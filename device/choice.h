// Which device a name means. Nothing here makes a context, which would stay for good.
#pragma once

#include <string_view>

#include "pinfeed/device.h"

namespace pinfeed::detail {

/// What Device::open would open, and throws what that would for a wrong name.
const DeviceInfo& find_device(std::string_view id);

/// How many GPUs there are that "auto" could take in `device`'s place. 1 if it is no GPU.
std::size_t count_like(const DeviceInfo& device);

}  // namespace pinfeed::detail
