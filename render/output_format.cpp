#include "render/output_format.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "core/text.h"
#include "plan/divide_levels.h"
#include "plan/view.h"

namespace pinfeed::detail {
namespace {

bool blends(const FullOutline& outline) { return outline.mixing && outline.mixing->blends; }

float for_channel(const std::vector<double>& values, int channel, int channels) {
  if (values.size() != 1 && values.size() != static_cast<std::size_t>(channels)) {
    throw std::invalid_argument(text("Normalize: it has ", values.size(),
                                     " values, but the images have ", channels, " channel(s)"));
  }
  return static_cast<float>(values[values.size() == 1 ? 0 : channel]);
}

void require_unit_scale(std::string_view name, const std::vector<double>& values) {
  constexpr double kPlainlyLevels = 4;
  for (const double value : values) {
    if (std::fabs(value) <= kPlainlyLevels) continue;
    throw std::invalid_argument(text("Normalize: ", name, " is on the 0-1 scale, and ", value,
                                     " is not; divide 0-255 values by 255"));
  }
}

template <class T>
void write_as(const OutputFormat& format, ImageView image, Size canvas, std::byte* sample) {
  const std::uint32_t* table = format.table.data();
  const auto width = static_cast<std::size_t>(image.size.width);
  const auto pitch = static_cast<std::size_t>(canvas.width);
  const std::size_t plane = canvas.area();
  const auto look_up = [&](const Pixel* row, std::size_t x, std::size_t channel) {
    const std::uint8_t level = reinterpret_cast<const std::uint8_t*>(row + x)[channel];
    // Bytes are never normalised, and leaving the table out lets the compiler vectorise.
    return sizeof(T) == 1 ? level : static_cast<T>(table[256 * channel + level]);
  };
  T* __restrict out = reinterpret_cast<T*>(sample);
  if (sizeof(T) > 1 && format.planar() && format.channels == 3) {  // each pixel is read once
    for (int y = 0; y < image.size.height; ++y, out += pitch) {
      const Pixel* row = image.row(y);
#pragma GCC unroll 4
      for (std::size_t x = 0; x < width; ++x) {
        const Pixel pixel = row[x];
        out[x] = static_cast<T>(table[pixel & 255]);
        out[plane + x] = static_cast<T>(table[256 + (pixel >> 8 & 255)]);
        out[2 * plane + x] = static_cast<T>(table[512 + (pixel >> 16 & 255)]);
      }
    }
    return;
  }
  if (format.planar() || format.channels == 1) {
    for (int channel = 0; channel < format.channels; ++channel) {
      out = reinterpret_cast<T*>(sample) + channel * plane;
      for (int y = 0; y < image.size.height; ++y, out += pitch) {
        for (std::size_t x = 0; x < width; ++x) out[x] = look_up(image.row(y), x, channel);
      }
    }
    return;
  }
  for (int y = 0; y < image.size.height; ++y, out += 3 * pitch) {
    for (std::size_t x = 0; x < width; ++x) {
      for (std::size_t c = 0; c < 3; ++c) out[3 * x + c] = look_up(image.row(y), x, c);
    }
  }
}

}  // namespace

OutputFormat::OutputFormat(const View& view, std::optional<DType> wanted, Layout memory_layout,
                           int channel_count)
    : PictureFormat{
          wanted.value_or(view.outline.normalization || blends(view.outline) ? DType::float32
                                                                             : DType::uint8),
          memory_layout, view.outline.channel_count.value_or(channel_count)} {
  const std::optional<Normalization>& normalization = view.outline.normalization;
  if (normalization) {
    require_unit_scale("mean", normalization->mean);
    require_unit_scale("std", normalization->std);
  }
  const bool divides = std::ranges::any_of(
      view.chain, [](const Link& link) { return link.op.name() == DivideLevels::name; });
  const bool is_float =
      dtype == DType::float32 || dtype == DType::float16 || dtype == DType::bfloat16;
  if (!is_float && dtype != DType::uint8) {
    throw std::invalid_argument(
        text("dtype must be uint8, float32, float16 or bfloat16, not ", name_of(dtype)));
  }
  if (!is_float && normalization) {
    throw std::invalid_argument("dtype uint8 cannot hold what Normalize gives: use a float dtype");
  }
  if (!is_float && blends(view.outline)) {
    throw std::invalid_argument("dtype uint8 cannot hold what MixUp gives: use a float dtype");
  }
  const Tensor exact(Device(), {{channels, 256}, DType::float32});
  float* next = exact.host_as<float>(Access::write).data();
  for (int channel = 0; channel < channels; ++channel) {
    for (int level = 0; level < 256; ++level) {
      // In float32, step by step as torchvision's ToDtype and Normalize.
      float value = static_cast<float>(level);
      if (is_float) value = divides ? value / 255 : value * static_cast<float>(1.0 / 255);
      if (normalization) {
        value = (value - for_channel(normalization->mean, channel, channels)) /
                for_channel(normalization->std, channel, channels);
      }
      if (!view.outline.values.empty()) value = view.outline.values.at(256 * channel + level);
      *next++ = values[256 * channel + level] = value;
    }
  }
  const Tensor rounded(Device(), {exact.shape(), dtype});
  exact.copy_to(rounded);
  const std::span<const std::byte> elements = rounded.host();
  for (std::size_t i = 0; i < elements.size() / size_of(dtype); ++i) {
    std::memcpy(&table[i], &elements[i * size_of(dtype)], size_of(dtype));
  }
}

void OutputFormat::write(ImageView image, Size canvas, std::byte* sample) const {
  const std::size_t element = size_of(dtype);
  if (element == 1) write_as<std::uint8_t>(*this, image, canvas, sample);
  if (element == 2) write_as<std::uint16_t>(*this, image, canvas, sample);
  if (element == 4) write_as<std::uint32_t>(*this, image, canvas, sample);
}

}  // namespace pinfeed::detail
