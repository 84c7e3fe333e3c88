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

#if HWY_TARGET == HWY_AVX2

/// A tag that stands for a vector of 16 lanes. AVX2's 32-bit multiplies are slow, so it has a
/// blend_pair of its own.
struct SixteenBytes {};
constexpr std::size_t lanes_of(SixteenBytes /*d*/) { return 16; }
using ColumnTag = SixteenBytes;
using RowTag = SixteenBytes;

// NOLINTBEGIN(portability-simd-intrinsics): Highway 1.0 lacks these multiplies

/// Takes two taps at a time. A weight is 65,536 times a signed byte, plus a signed 16-bit rest, and
/// each part has an instruction that multiplies two neighbours and adds the products. The one for
/// bytes saturates only if two weights add up to 2, which no filter's do.
HWY_INLINE void blend_pair(SixteenBytes /*d*/, const std::uint8_t* in, std::ptrdiff_t gap,
                           std::ptrdiff_t step, const std::int32_t* weights, int taps,
                           std::uint8_t* out, std::ptrdiff_t out_gap) {
  const auto load = [gap](const std::uint8_t* from) HWY_ATTR {
    return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + gap),
                               reinterpret_cast<const __m128i*>(from));
  };
  const __m256i zero = _mm256_setzero_si256();
  struct Sums {
    __m256i of_bytes, of_first_rests, of_last_rests;
  };
  Sums lower{_mm256_set1_epi16(1 << (kWeightBits - 17)), zero, zero};
  Sums upper = lower;
  const auto add = [&](__m256i first, __m256i second, __m256i both_weights) HWY_ATTR {
    const __m256i rests = _mm256_shuffle_epi8(both_weights, _mm256_set1_epi32(0x05040100));
    const __m256i bytes = _mm256_shuffle_epi8(
        _mm256_add_epi32(both_weights, _mm256_set1_epi32(0x8000)), _mm256_set1_epi16(0x0602));
    const auto add_to = [&](Sums& sums, __m256i pairs) HWY_ATTR {
      sums = {_mm256_add_epi16(sums.of_bytes, _mm256_maddubs_epi16(pairs, bytes)),
              _mm256_add_epi32(sums.of_first_rests,
                               _mm256_madd_epi16(_mm256_unpacklo_epi8(pairs, zero), rests)),
              _mm256_add_epi32(sums.of_last_rests,
                               _mm256_madd_epi16(_mm256_unpackhi_epi8(pairs, zero), rests))};
    };
    add_to(lower, _mm256_unpacklo_epi8(first, second));
    add_to(upper, _mm256_unpackhi_epi8(first, second));
  };
  for (; taps >= 2; taps -= 2, weights += 2, in += 2 * step) {
    const __m128i both = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(weights));
    add(load(in), load(in + step), _mm256_broadcastq_epi64(both));
  }
  if (taps == 1) add(load(in), zero, _mm256_set1_epi32(*weights));

  const auto levels = [](const Sums& sums) HWY_ATTR {
    const __m256i carried = _mm256_packs_epi32(_mm256_srai_epi32(sums.of_first_rests, 16),
                                               _mm256_srai_epi32(sums.of_last_rests, 16));
    return _mm256_srai_epi16(_mm256_add_epi16(sums.of_bytes, carried), kWeightBits - 16);
  };
  _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(out + out_gap), reinterpret_cast<__m128i*>(out),
                       _mm256_packus_epi16(levels(lower), levels(upper)));
}

// NOLINTEND(portability-simd-intrinsics)

#else
using ColumnTag = HWY_CAPPED(std::int32_t, 4 * sizeof(Pixel));
using RowTag = hn::ScalableTag<std::int32_t>;
#endif

template <class D>
std::size_t lanes_of(D d) {
  return hn::Lanes(d);
}

/// Four rows from `top`; the image's last row stands in for any past it.
HWY_INLINE std::array<Pixel*, 4> four_rows(ImageView image, int top) {
  const auto row = [&](int i) { return image.row(std::min(top + i, image.size.height - 1)); };
  return {row(0), row(1), row(2), row(3)};
}

void interleave(ImageView image, int top, Pixel* columns) {
  const auto rows = four_rows(image, top);
  const auto width = static_cast<std::size_t>(image.size.width);
  std::size_t x = 0;
#if HWY_MAJOR >= 1  // the Highway of Ubuntu 22.04 interleaves only bytes
  const hn::ScalableTag<Pixel> d;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
    hn::StoreInterleaved4(hn::LoadU(d, rows[0] + x), hn::LoadU(d, rows[1] + x),
                          hn::LoadU(d, rows[2] + x), hn::LoadU(d, rows[3] + x), d, columns + 4 * x);
  }
#endif
  for (; x < width; ++x) {
    for (std::size_t i = 0; i < 4; ++i) columns[4 * x + i] = rows[i][x];
  }
}

void deinterleave(const Pixel* columns, ImageView image, int top) {
  const auto rows = four_rows(image, top);
  const auto width = static_cast<std::size_t>(image.size.width);
  std::size_t x = 0;
#if HWY_MAJOR >= 1  // the Highway of Ubuntu 22.04 interleaves only bytes
  const hn::ScalableTag<Pixel> d;
  for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
    hn::Vec<decltype(d)> v0, v1, v2, v3;
    hn::LoadInterleaved4(d, columns + 4 * x, v0, v1, v2, v3);
    hn::StoreU(v0, d, rows[0] + x);
    hn::StoreU(v1, d, rows[1] + x);
    hn::StoreU(v2, d, rows[2] + x);
    hn::StoreU(v3, d, rows[3] + x);
  }
#endif
  for (; x < width; ++x) {
    for (std::size_t i = 0; i < 4; ++i) rows[i][x] = columns[4 * x + i];
  }
}

// Each output of a row reads different inputs, which would need a gather. With four rows
// interleaved, a column is 16 adjacent bytes under one weight, so the horizontal pass can use the
// vertical pass's code.
void filter_rows_for_target(ImageView in, const std::int32_t* table, int taps, ImageView out,
                            Pixel* strip) {
  constexpr std::ptrdiff_t kColumn = 4 * sizeof(Pixel);
  const ColumnTag d;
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
      for (std::size_t lane = 0; lane < kColumn; lane += lanes_of(d)) {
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
  const auto lanes = static_cast<std::ptrdiff_t>(lanes_of(d));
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
  const RowTag d;
  if (sizeof(Pixel) * out.size.width >= 2 * lanes_of(d)) {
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
