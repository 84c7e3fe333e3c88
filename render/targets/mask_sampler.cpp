#include "render/targets/mask_sampler.h"

#include <algorithm>

namespace pinfeed::detail {
namespace {

constexpr const char* kMasksSource =
#include "masks.inc"
    ;

/// What mask_at gives for a line of the usual mask: bytes, with a trail of one hop.
template <class T>
void pick_line(const std::uint8_t* packed, kernel::MaskLayer layer, std::span<const int> columns,
               int row, T fill, T* __restrict out) {
  const kernel::Box window = layer.window;
  const bool meets_window = row >= window.y && row < window.y + window.height;
  if (!meets_window) {
    for (const int x : columns) *out++ = (x | row) < 0 ? fill : 0;
    return;
  }
  const std::uint8_t* values = packed + layer.values + Size(row - window.y, window.width).area();
  for (const int x : columns) {
    const auto at = static_cast<unsigned>(x - window.x);
    *out++ = at < static_cast<unsigned>(window.width) ? values[at] : x < 0 ? fill : 0;
  }
}

template <class T>
void write_on_host(const PackedMasks& masks, int fill, Size canvas, T* out) {
  const auto* packed = reinterpret_cast<const std::uint8_t*>(masks.bytes().data());
  const auto* head = reinterpret_cast<const kernel::MaskHead*>(packed);
  const int* columns = reinterpret_cast<const int*>(packed + head->hops + sizeof(kernel::Hop)) + 1;
  const int* rows = columns + head->width;
  for (std::uint32_t number = 0; number < masks.layers(); ++number) {
    const kernel::MaskLayer layer = reinterpret_cast<const kernel::MaskLayer*>(head + 1)[number];
    const bool is_usual = head->hop_count == 1 && layer.value_bytes == 1;
    for (int y = 0; y < canvas.height; ++y, out += canvas.width) {
      int x = 0;
      if (is_usual && y < head->height) {
        x = head->width;
        pick_line(packed, layer, std::span(columns, x), rows[y], static_cast<T>(fill), out);
      }
      for (; x < canvas.width; ++x) {
        out[x] = static_cast<T>(kernel::mask_at(packed, number, x, y, fill));
      }
    }
  }
}

}  // namespace

MaskSampler::MaskSampler(BufferPool& pool) : pool_(pool) {
  if (pool.device().is_host()) return;
  kernel_.emplace(build_program(pool.device(), kMasksSource), "sample_masks");
}

void MaskSampler::write(const Device& queue, const Memory* slot, const PackedMasks& masks, int fill,
                        const Tensor& tensor, std::size_t first) {
  if (masks.layers() == 0) return;
  const Shape& shape = tensor.shape();
  const Size canvas(static_cast<int>(shape.rbegin()[1]), static_cast<int>(shape.back()));
  const std::size_t element = size_of(tensor.dtype());
  if (!kernel_) {
    std::byte* out = tensor.host(Access::read_write).data() + first * canvas.area() * element;
    if (element == 1) write_on_host(masks, fill, canvas, reinterpret_cast<std::uint8_t*>(out));
    if (element == 4) write_on_host(masks, fill, canvas, reinterpret_cast<std::int32_t*>(out));
    if (element == 8) write_on_host(masks, fill, canvas, reinterpret_cast<std::int64_t*>(out));
    return;
  }
  const auto launch = [&](const Memory& packed, std::size_t offset) {
    kernel_->launch(queue, {canvas.area(), masks.layers()}, packed,
                    Written{tensor.memory(Access::read_write)}, offset, first, canvas.width,
                    canvas.area(), element, static_cast<std::uint32_t>(fill));
  };
  if (slot != nullptr && masks.in_slot) return launch(*slot, *masks.in_slot);
  const std::span<const std::byte> bytes = masks.bytes();
  const Buffer own = pool_.acquire({bytes.size(), Lifetime::scratch, false, &queue});
  queue.stream().write(own.memory(), 0, bytes.data(), bytes.size());
  launch(own.memory(), 0);
}

}  // namespace pinfeed::detail
