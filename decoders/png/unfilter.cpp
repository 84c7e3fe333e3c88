// A pixel depends on the one to its left, so a vector holds the channels of one pixel.
#include "decoders/png/unfilter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decoders/png/unfilter.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <PngFilter kFilter, class Levels>
HWY_INLINE Levels predict(Levels left, Levels above, Levels corner) {
  if constexpr (kFilter == PngFilter::none) return hn::Xor(left, left);
  if constexpr (kFilter == PngFilter::left) return left;
  if constexpr (kFilter == PngFilter::above) return above;
  if constexpr (kFilter == PngFilter::average) return hn::ShiftRight<1>(hn::Add(left, above));
  // Whichever of the three is nearest to left + above - corner; a tie goes to the earlier.
  const Levels rise = hn::Sub(above, corner);
  const Levels to_left = hn::Abs(rise);
  const Levels to_above = hn::Abs(hn::Sub(left, corner));
  const Levels to_corner = hn::Abs(hn::Add(left, hn::Sub(rise, corner)));
  const Levels other = hn::IfThenElse(hn::Gt(to_above, to_corner), corner, above);
  return hn::IfThenElse(hn::Gt(to_left, hn::Min(to_above, to_corner)), other, left);
}

template <PngFilter kFilter>
HWY_INLINE void unfilter_with(const std::uint8_t* row, std::size_t channels, const Pixel* above,
                              Pixel* out, std::size_t width) {
  const HWY_CAPPED(std::int16_t, sizeof(Pixel)) levels;
  const hn::Rebind<std::uint8_t, decltype(levels)> bytes;
  // This loop runs once, unless the CPU has no vectors.
  for (std::size_t c = 0; c < channels; c += hn::Lanes(levels)) {
    auto left = hn::Zero(levels);
    auto corner = hn::Zero(levels);
    for (std::size_t x = 0; x < width; ++x) {
      const auto difference = hn::PromoteTo(levels, hn::LoadU(bytes, row + x * channels + c));
      const auto up = hn::PromoteTo(
          levels, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(above + x) + c));
      left = hn::And(hn::Add(difference, predict<kFilter>(left, up, corner)), hn::Set(levels, 255));
      corner = up;
      hn::StoreU(hn::DemoteTo(bytes, left), bytes, reinterpret_cast<std::uint8_t*>(out + x) + c);
    }
  }
}

void unfilter(PngFilter filter, const std::uint8_t* row, std::size_t channels, const Pixel* above,
              Pixel* out, std::size_t width) {
  switch (filter) {
    case PngFilter::none:
      return unfilter_with<PngFilter::none>(row, channels, above, out, width);
    case PngFilter::left:
      return unfilter_with<PngFilter::left>(row, channels, above, out, width);
    case PngFilter::above:
      return unfilter_with<PngFilter::above>(row, channels, above, out, width);
    case PngFilter::average:
      return unfilter_with<PngFilter::average>(row, channels, above, out, width);
    case PngFilter::paeth:
      return unfilter_with<PngFilter::paeth>(row, channels, above, out, width);
  }
}

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {

HWY_EXPORT(unfilter);

void unfilter_row(PngFilter filter, const std::uint8_t* row, std::size_t channels,
                  const Pixel* above, Pixel* out, std::size_t width) {
  HWY_DYNAMIC_DISPATCH(unfilter)(filter, row, channels, above, out, width);
}

}  // namespace pinfeed::detail
#endif
