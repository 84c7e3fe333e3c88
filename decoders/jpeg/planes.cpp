#include "decoders/jpeg/planes.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace pinfeed::detail::kernel {
#include "decoders/jpeg/arithmetic.h"
}

// The loops are plain C++. Highway compiles them for each instruction set, and picks at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decoders/jpeg/planes.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {

constexpr std::size_t kLanes = BlockGroup::kBlocks;

HWY_FLATTEN bool transform_lanes(int* __restrict coefficients, const int* __restrict quantizer,
                                 std::uint32_t* __restrict out, std::size_t stride) {
  std::array<unsigned, kLanes> excess{};
  for (std::size_t x = 0; x < 8; ++x) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::array<int, 8> v;
      int* column = coefficients + x * kLanes + lane;
      unsigned before = 0;
      unsigned between = 0;
      for (std::size_t y = 0; y < 8; ++y) {
        v[y] = column[y * 8 * kLanes] * quantizer[8 * y + x];
        before |= v[y] + 8192U;
      }
      kernel::inverse_dct(v.data(), 1, 1 << 10, 11);
      for (std::size_t y = 0; y < 8; ++y) {
        column[y * 8 * kLanes] = v[y];
        between |= v[y] + 16384U;
      }
      excess[lane] |= before >> 14 | between >> 15;
    }
  }
  // A plain zero would have the compiler clear the group in a pass of its own, which is slower.
  const int zero = static_cast<int>(stride >> 62);
  for (std::size_t y = 0; y < 8; ++y, out += stride) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::array<int, 8> v;
      int* row = coefficients + y * 8 * kLanes + lane;
      for (std::size_t x = 0; x < 8; ++x) {
        v[x] = row[x * kLanes];
        row[x * kLanes] = zero;
      }
      kernel::inverse_dct(v.data(), 1, (1 << 17) + (512 << 18), 18);  // gives each sample plus 384
      std::array<std::uint32_t, 2> words{};
      unsigned all = 0;
      for (std::size_t x = 0; x < 8; ++x) {
        all |= v[x];
        words[x / 4] |= static_cast<std::uint32_t>(std::clamp(v[x] - 384, 0, 255)) << x % 4 * 8;
      }
      excess[lane] |= all >> 10;
      out[2 * lane] = words[0];
      out[2 * lane + 1] = words[1];
    }
  }
  return excess == std::array<unsigned, kLanes>{};
}

/// The samples of a row from column `x`, in the component's own coordinates.
HWY_INLINE const std::uint8_t* samples_at(const kernel::ScanComponent& window, const Plane& plane,
                                          int x, int y) {
  return reinterpret_cast<const std::uint8_t*>(&plane.words[(y - 8 * window.top) * plane.stride]) +
         (x - 8 * window.left);
}

constexpr int kRun = 512;  // pixels that are converted at once
using ChromaRun = std::array<std::uint8_t, kRun + 4>;

/// Returns the upsampled chroma of `count` pixels from (x, y). It may lie in `room`.
HWY_INLINE const std::uint8_t* chroma_run(const kernel::ScanImage& image, std::size_t c,
                                          const Plane& plane, int x, int y, int count,
                                          ChromaRun& room) {
  const int near_y = y >> image.shift_y;
  const int far_y = image.shift_y == 0 ? y
                                       : std::clamp<int>(near_y + y % 2 * 2 - 1, 0,
                                                         static_cast<int>(image.chroma_height) - 1);
  const int first = x >> image.shift_x;
  const std::uint8_t* __restrict nearer = samples_at(image.component[c], plane, first, near_y);
  const std::uint8_t* __restrict farther = samples_at(image.component[c], plane, first, far_y);
  std::uint8_t* __restrict out = room.data();
  if (image.shift_x == 0) {
    if (image.shift_y == 0) return nearer;
    for (int i = 0; i < count; ++i) out[i] = (3 * nearer[i] + farther[i] + 1 + y % 2) >> 2;
    return out;
  }
  const std::ptrdiff_t columns = (x + count - 1) / 2 - first + 1;
  if (image.smooth == 0) {
    for (std::ptrdiff_t i = 0; i < 2 * columns; ++i) out[i] = nearer[i / 2];
    return out + x % 2;
  }
  std::array<std::uint16_t, kRun / 2 + 4> sums;  // from the column before the first, times 4
  const auto sum = [&](std::ptrdiff_t i) { return 3 * nearer[i] + farther[i]; };
  for (std::ptrdiff_t i = 0; i < columns; ++i) sums[i + 1] = sum(i);
  sums[0] = sum(first == 0 ? 0 : -1);
  sums[columns + 1] = sum(first + columns == image.chroma_width ? columns - 1 : columns);
  const std::uint16_t left = image.shift_y != 0 ? 8 : 4;
  const std::uint16_t right = image.shift_y != 0 ? 7 : 8;
  for (std::ptrdiff_t i = 0; i < columns; ++i) {
    out[2 * i] = static_cast<std::uint16_t>(3 * sums[i + 1] + sums[i] + left) >> 4;
    out[2 * i + 1] = static_cast<std::uint16_t>(3 * sums[i + 1] + sums[i + 2] + right) >> 4;
  }
  return out + x % 2;
}

HWY_FLATTEN void convert_rows(const kernel::ScanImage& image, const std::array<Plane, 3>& planes,
                              Rect region, ImageView out) {
  std::array<ChromaRun, 2> room;
  for (int y = region.y; y < region.y + region.height; ++y) {
    for (int x = region.x; x < region.x + region.width; x += kRun) {
      const int count = std::min(kRun, region.x + region.width - x);
      const std::uint8_t* __restrict luma = samples_at(image.component[0], planes[0], x, y);
      Pixel* __restrict pixels = out.row(y - region.y) + (x - region.x);
      if (image.components == 1) {
        for (int i = 0; i < count; ++i) pixels[i] = luma[i] * 0x010101;
        continue;
      }
      const std::uint8_t* __restrict blue = chroma_run(image, 1, planes[1], x, y, count, room[0]);
      const std::uint8_t* __restrict red = chroma_run(image, 2, planes[2], x, y, count, room[1]);
      for (int i = 0; i < count; ++i) pixels[i] = kernel::ycbcr_to_rgb(luma[i], blue[i], red[i]);
    }
  }
}

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {

HWY_EXPORT(transform_lanes);
HWY_EXPORT(convert_rows);

std::size_t place_planes(kernel::ScanImage& image) {
  std::size_t bytes = 0;
  for (kernel::ScanComponent& window : std::span(image.component, image.components)) {
    window.plane = bytes;
    bytes += 64 * round_up<std::size_t>(window.across, BlockGroup::kBlocks) * window.down;
  }
  return bytes;
}

std::array<Plane, 3> planes_in(const kernel::ScanImage& image, std::uint32_t* memory) {
  std::array<Plane, 3> planes;
  for (std::size_t c = 0; c < image.components; ++c) {
    const kernel::ScanComponent& window = image.component[c];
    planes[c].words = memory;
    planes[c].stride = 2 * round_up<std::size_t>(window.across, BlockGroup::kBlocks);
    memory += planes[c].stride * 8 * window.down;
    for (const unsigned step : window.steps)
      planes[c].quantizer[step & 63] = static_cast<int>(step >> 8);
  }
  return planes;
}

bool transform_group(BlockGroup& group, const Plane& plane, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(transform_lanes)(group.coefficients.data(), plane.quantizer.data(),
                                               out, plane.stride);
}

void convert_planes(const kernel::ScanImage& image, const std::array<Plane, 3>& planes, Rect region,
                    ImageView out) {
  HWY_DYNAMIC_DISPATCH(convert_rows)(image, planes, region, out);
}

}  // namespace pinfeed::detail
#endif
