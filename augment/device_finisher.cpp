#include "augment/device_finisher.h"

#include "core/arithmetic.h"

namespace pinfeed::detail {

std::shared_ptr<Program> DeviceFinisher::build(const Device& device) {
  return build_program(device,
#include "finish.inc"
  );
}

DeviceFinisher::DeviceFinisher(const Program& program, const OutputFormat& format, Size size,
                               BufferPool& pool, const Device& queue)
    : format_(format),
      size_(size),
      table_(pool.acquire({.bytes = sizeof format.table, .queue = &queue})),
      kernel_(program, "finish") {
  queue.stream().write(table_.memory(), 0, format.table.data(), sizeof format.table);
  queue.finish();
}

void DeviceFinisher::launch(Stream& stream, const Memory& slot, std::size_t places,
                            const Tensor& batch) {
  constexpr std::size_t kPixelsPerItem = 4;  // as in finish.cl
  kernel_.launch(stream, divide_up(size_.area(), kPixelsPerItem * kernel_.group_size()),
                 batch.shape().front(), slot, table_.memory(), batch.memory(Access::write),
                 places / 4, size_.area(), format_.channels, size_of(format_.dtype),
                 format_.planar());
}

}  // namespace pinfeed::detail
