#include "augment/device_finisher.h"

#include "core/arithmetic.h"

namespace pinfeed::detail {

namespace {

constexpr const char* kFinishSource =
#include "finish.inc"
    ;

}  // namespace

DeviceFinisher::DeviceFinisher(const OutputFormat& format, Size size, Tuning tuning,
                               BufferPool& pool, const Device& queue)
    : format_(format),
      size_(size),
      table_(pool.acquire({.bytes = sizeof format.table, .queue = &queue})),
      kernel_(build_program(queue, kFinishSource), "finish") {
  kernel_.enable_tuning(tuning, pool);
  queue.stream().write(table_.memory(), 0, format.table.data(), sizeof format.table);
  queue.finish();
}

void DeviceFinisher::launch(const Device& queue, const Memory& slot, std::size_t places,
                            const Tensor& batch) {
  constexpr std::size_t kPixelsPerItem = 4;  // as in finish.cl
  kernel_.launch(
      queue,
      {divide_up(size_.area(), kPixelsPerItem), static_cast<std::size_t>(batch.shape().front())},
      slot, table_.memory(), Written{batch.memory(Access::write)}, places / 4, size_.area(),
      format_.channels, size_of(format_.dtype), format_.planar());
}

}  // namespace pinfeed::detail
