#include "render/host/resample_simd.h"

#include <algorithm>
#include <array>

#include "render/taps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/host/resample_simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The weighted sum of `taps` runs of bytes, `step` apart: two vectors' worth, `gap` apart in the
/// input and `out_gap` apart in the output.
template <class D>
HWY_INLINE void blend_pair(D d, const std::uint8_t* in, std::ptrdiff_t gap, std::ptrdiff_t step,
                           const std::int32_t* weights, int taps, std::uint8_t* out,
                           std::ptrdiff_t out_gap) {
  const hn::Rebind<std::uint8_t, D> bytes;
  auto first = hn::Set(d, 1 << (kWeightBits - 1));
  auto second = first;
  for (int t = 0; t < taps; ++t, in += step) {
    const auto weight = hn::Set(d, weights[t]);
    first = hn::Add(first, hn::Mul(hn::PromoteTo(d, hn::LoadU(bytes, in)), weight));
    second = hn::Add(second, hn::Mul(hn::PromoteTo(d, hn::LoadU(bytes, in + gap)), weight));
  }
  hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<kWeightBits>(first)), bytes, out);
  hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<kWeightBits>(second)), bytes, out + out_gap);
}

/// Four rows from `top`; the image's last row stands in for any past it.
HWY_INLINE std::array<Pixel*, 4> four_rows(ImageView image, int top) {
  const auto row = [&](int i) { return image.row(std::min(top + i, image.size.height - 1)); };
  return {row(0), row(1), row(2), row(3)};
}

void interleave(ImageView image, int top, Pixel* columns) {
  const hn::ScalableTag<Pixel> d;
  const auto rows = four_rows(image, top);
  const auto width = static_cast<std::size_t>(image.size.width);
  std::size_t x = 0;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
    hn::StoreInterleaved4(hn::LoadU(d, rows[0] + x), hn::LoadU(d, rows[1] + x),
                          hn::LoadU(d, rows[2] + x), hn::LoadU(d, rows[3] + x), d, columns + 4 * x);
  }
  for (; x < width; ++x) {
    for (std::size_t i = 0; i < 4; ++i) columns[4 * x + i] = rows[i][x];
  }
}

void deinterleave(const Pixel* columns, ImageView image, int top) {
  const hn::ScalableTag<Pixel> d;
  const auto rows = four_rows(image, top);
  const auto width = static_cast<std::size_t>(image.size.width);
  std::size_t x = 0;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
    hn::Vec<decltype(d)> v0, v1, v2, v3;
    hn::LoadInterleaved4(d, columns + 4 * x, v0, v1, v2, v3);
    hn::StoreU(v0, d, rows[0] + x);
    hn::StoreU(v1, d, rows[1] + x);
    hn::StoreU(v2, d, rows[2] + x);
    hn::StoreU(v3, d, rows[3] + x);
  }
  for (; x < width; ++x) {
    for (std::size_t i = 0; i < 4; ++i) rows[i][x] = columns[4 * x + i];
  }
}

// Each output reads its own inputs, which would take a gather. With four rows interleaved, a column
// is 16 adjacent bytes under one weight, and the horizontal pass becomes the vertical one.
void filter_rows_for_target(ImageView in, const std::int32_t* table, int taps, ImageView out,
                            Pixel* strip) {
  constexpr std::ptrdiff_t kColumn = 4 * sizeof(Pixel);
  const hn::CappedTag<std::int32_t, kColumn> d;
  const std::ptrdiff_t in_width = in.size.width;
  const std::ptrdiff_t out_width = out.size.width;
  Pixel* filtered = strip + kStripRows * in_width;
  const auto* from = reinterpret_cast<const std::uint8_t*>(strip);
  auto* to = reinterpret_cast<std::uint8_t*>(filtered);
  for (int top = 0; top < in.size.height; top += kStripRows) {
    interleave(in, top, strip);
    interleave(in, top + 4, strip + 4 * in_width);
    const std::int32_t* row = table;
    for (std::ptrdiff_t x = 0; x < out_width; ++x, row += taps + 1) {
      for (std::size_t lane = 0; lane < kColumn; lane += hn::Lanes(d)) {
        blend_pair(d, from + row[0] * kColumn + lane, in_width * kColumn, kColumn, row + 1, taps,
                   to + x * kColumn + lane, out_width * kColumn);
      }
    }
    deinterleave(filtered, out, top);
    deinterleave(filtered + 4 * out_width, out, top + 4);
  }
}

template <class D>
HWY_INLINE void filter_columns_with(D d, ImageView in, const std::int32_t* table, int taps,
                                    ImageView out) {
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  const std::ptrdiff_t bytes = std::ptrdiff_t{4} * out.size.width;
  for (int y = 0; y < out.size.height; ++y, table += taps + 1) {
    const auto* from = reinterpret_cast<const std::uint8_t*>(in.row(table[0]));
    auto* to = reinterpret_cast<std::uint8_t*>(out.row(y));
    for (std::ptrdiff_t next = 0; next < bytes; next += 2 * lanes) {
      const std::ptrdiff_t at = std::min(next, bytes - 2 * lanes);  // the last pair overlaps
      blend_pair(d, from + at, lanes, 4 * in.stride, table + 1, taps, to + at, lanes);
    }
  }
}

void filter_columns_for_target(ImageView in, const std::int32_t* table, int taps, ImageView out) {
  const hn::ScalableTag<std::int32_t> d;
  if (sizeof(Pixel) * out.size.width >= 2 * hn::Lanes(d)) {
    filter_columns_with(d, in, table, taps, out);
  } else {
    filter_columns_with(hn::CappedTag<std::int32_t, 1>(), in, table, taps, out);
  }
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {

HWY_EXPORT(filter_rows_for_target);
HWY_EXPORT(filter_columns_for_target);
HWY_EXPORT(target_name);

const char* simd_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

void filter_rows(ImageView in, const std::int32_t* table, int taps, ImageView out, Pixel* strip) {
  HWY_DYNAMIC_DISPATCH(filter_rows_for_target)(in, table, taps, out, strip);
}

void filter_columns(ImageView in, const std::int32_t* table, int taps, ImageView out) {
  HWY_DYNAMIC_DISPATCH(filter_columns_for_target)(in, table, taps, out);
}

}  // namespace pinfeed::detail
#endif
