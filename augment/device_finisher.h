#pragma once

#include <cstddef>

#include "augment/output_format.h"
#include "device/kernel.h"
#include "pinfeed/buffer_pool.h"

namespace pinfeed::detail {

/// OutputFormat::write for a whole batch of one view, on a device. One thread uses it at a time.
class DeviceFinisher {
 public:
  DeviceFinisher(const OutputFormat& format, Size size, Tuning tuning, BufferPool& pool,
                 const Device& queue);

  /// `places` is the byte offset in `slot` of one word for each sample: its pixels' word offset.
  void launch(const Device& queue, const Memory& slot, std::size_t places, const Tensor& batch);

 private:
  const OutputFormat& format_;
  Size size_;
  Buffer table_;
  Kernel kernel_;
};

}  // namespace pinfeed::detail
