#include "augment/device_finisher.h"

#include "core/arithmetic.h"

namespace pinfeed::detail {
namespace {

constexpr const char* kFinishSource =
#include "finish.inc"
    ;
constexpr const char* kResizeSource =
#include "resize.inc"
    ;

}  // namespace

DeviceFinisher::DeviceFinisher(const OutputFormat& format, bool with_scans, Tuning tuning,
                               BufferPool& pool, const Device& queue)
    : format_(format),
      table_(pool.acquire({.bytes = sizeof format.table, .queue = &queue})),
      finish_(build_program(queue, kFinishSource), "finish") {
  finish_.enable_tuning(tuning, pool);
  if (with_scans) {
    resize_.emplace(build_program(queue, kResizeSource), "resize").enable_tuning(tuning, pool);
  }
  queue.stream().write(table_.memory(), 0, format.table.data(), sizeof format.table);
  queue.finish();
}

void DeviceFinisher::launch(const Device& queue, const Memory& slot, const Memory* planes,
                            const ViewLists& lists, Size size, const Tensor& batch) {
  constexpr std::size_t kPixelsPerItem = 4;  // as in finish.cl
  const Written out{batch.memory(Access::write)};
  const std::size_t element = size_of(format_.dtype);
  if (lists.pixels.count != 0) {
    finish_.launch(queue, {divide_up(size.area(), kPixelsPerItem), lists.pixels.count}, slot,
                   table_.memory(), out, lists.pixels.offset, size.area(), format_.channels,
                   element, format_.planar());
  }
  if (resize_ && planes != nullptr) {
    resize_->launch(queue, Work::groups(lists.tiles.count), slot, *planes, table_.memory(), out,
                    lists.tiles.offset, size.area(), format_.channels, element, format_.planar());
  }
}

}  // namespace pinfeed::detail
