#include "render/host/compose.h"

#include <array>

namespace pinfeed::detail {
namespace {

constexpr int kRunLength = 256;

/// One channel's values, for `count` pixels from (x, y).
void load_run(const OutputFormat& format, const Layer& layer, int x, int y, int count, int channel,
              float* __restrict values) {
  const auto* levels = reinterpret_cast<const std::uint8_t*>(layer.image.row(y) + x) + channel;
  const float* table = &format.values[std::size_t{256} * channel];
  for (std::ptrdiff_t i = 0; i < count; ++i) values[i] = table[levels[4 * i]];
  for (const kernel::Patch& patch : layer.finish.patches) {
    if (!kernel::is_inside(patch.box, patch.box.x, y)) continue;
    for (int i = 0; i < count; ++i) {
      values[i] = kernel::patched(values[i], &patch, 1, x + i, y, channel);
    }
  }
}

template <class T, kernel::uint kType>
void compose_box(const OutputFormat& format, const Layer& own, const Layer& other, kernel::Box box,
                 Size canvas, std::byte* sample) {
  const kernel::Mix mix = own.finish.mix;
  const std::size_t pixel_step = format.planar() ? 1 : format.channels;
  const std::size_t channel_step = format.planar() ? canvas.area() : 1;
  std::array<float, kRunLength> values{};
  std::array<float, kRunLength> others{};
  for (int y = box.y; y < box.y + box.height; ++y) {
    for (int x = box.x; x < box.x + box.width; x += kRunLength) {
      const int count = std::min(kRunLength, box.x + box.width - x);
      for (int channel = 0; channel < format.channels; ++channel) {
        load_run(format, own, x, y, count, channel, values.data());
        if (own.finish.mixes()) load_run(format, other, x, y, count, channel, others.data());
        T* out = reinterpret_cast<T*>(sample) + (Size(y, canvas.width).area() + x) * pixel_step +
                 channel * channel_step;
        for (int i = 0; i < count; ++i) {
          values[i] = mix.other != 0 ? kernel::weighted(mix, values[i], others[i])
                                     : kernel::mixed(mix, values[i], others[i], x + i, y);
        }
        for (int i = 0; i < count; ++i) {
          out[i * pixel_step] = static_cast<T>(kernel::element_bits(values[i], kType));
        }
      }
    }
  }
}

}  // namespace

// The format's table gives the same bits as the float arithmetic. So the image is written through
// the table, and only its erased and mixed parts are computed again in floats.
void compose(const OutputFormat& format, const Layer& own, const Layer& other, Size canvas,
             std::byte* sample) {
  format.clear_padding(own.image.size, canvas, sample);
  const auto redo = format.dtype == DType::uint8     ? compose_box<std::uint8_t, kernel::TYPE_U8>
                    : format.dtype == DType::float16 ? compose_box<std::uint16_t, kernel::TYPE_F16>
                    : format.dtype == DType::bfloat16
                        ? compose_box<std::uint16_t, kernel::TYPE_BF16>
                        : compose_box<std::uint32_t, kernel::TYPE_F32>;
  if (own.finish.mix.other != 0) {
    redo(format, own, other, {0, 0, own.image.size.width, own.image.size.height}, canvas, sample);
    return;
  }
  format.write(own.image, canvas, sample);
  for (const kernel::Patch& patch : own.finish.patches)
    redo(format, own, other, patch.box, canvas, sample);
  redo(format, own, other, own.finish.mix.box, canvas, sample);
}

}  // namespace pinfeed::detail
