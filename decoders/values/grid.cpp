#include "decoders/values/grid.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

struct StoredHalf {
  std::uint16_t bits;
};

float widen_half(StoredHalf half) {
  const std::uint32_t magnitude = (half.bits & 0x7fffU) << 13;
  const bool is_finite = (half.bits & 0x7c00U) != 0x7c00U;
  const float value = is_finite ? std::bit_cast<float>(magnitude) * 0x1p112F
                                : std::bit_cast<float>(magnitude | 0x7f800000U);
  return (half.bits & 0x8000U) != 0 ? -value : value;
}

template <class Stored, bool kBigEndian>
auto load_stored(const std::uint8_t* at) {
  Stored value;
  if constexpr (kBigEndian) {
    std::array<std::uint8_t, sizeof(Stored)> bytes;
    std::reverse_copy(at, at + sizeof(Stored), bytes.begin());
    value = std::bit_cast<Stored>(bytes);
  } else {
    std::memcpy(&value, at, sizeof(Stored));
  }
  if constexpr (std::is_same_v<Stored, StoredHalf>) {
    return widen_half(value);
  } else {
    return value;
  }
}

template <class Out, class In>
Out convert_stored(In value) {
  if constexpr (std::is_same_v<Out, std::int32_t>) {
    const auto wide = static_cast<double>(+value);
    using Limits = std::numeric_limits<Out>;
    if (!(wide >= Limits::min() && wide <= Limits::max()) || static_cast<Out>(wide) != wide) {
      throw SampleError(text("the mask holds ", +value,
                             ", but class numbers are whole and fit in 32 bits; read other "
                             "values as Planes"));
    }
    return static_cast<Out>(wide);
  } else {
    return static_cast<Out>(value);
  }
}

template <class Stored, bool kBigEndian, class Out>
void copy_ordered(const ValueGrid& grid, Out* planes) {
  const std::ptrdiff_t width = grid.size.width;
  const std::ptrdiff_t across = grid.across;
  for (int y = 0; y < grid.size.height; ++y) {
    for (int band = 0; band < grid.bands; ++band) {
      const std::uint8_t* in = grid.data + y * grid.down + band * grid.band_step;
      Out* out = planes + band * grid.size.area() + y * width;
      const auto copy_row = [&](std::ptrdiff_t step) {
        for (std::ptrdiff_t x = 0; x < width; ++x) {
          out[x] = convert_stored<Out>(load_stored<Stored, kBigEndian>(in + x * step));
        }
      };
      // With a constant step the compiler uses vectors.
      across == sizeof(Stored) ? copy_row(sizeof(Stored)) : copy_row(across);
    }
  }
}

template <class Stored, class Out>
void copy_stored(const ValueGrid& grid, Out* planes) {
  if constexpr (sizeof(Stored) > 1) {
    if (grid.type.big_endian) return copy_ordered<Stored, true>(grid, planes);
  }
  copy_ordered<Stored, false>(grid, planes);
}

template <class Unsigned, class Real, class Out>
void copy_of_width(const ValueGrid& grid, Out* planes) {
  switch (grid.type.kind) {
    case NumberType::Kind::whole:
      return copy_stored<Unsigned>(grid, planes);
    case NumberType::Kind::signed_whole:
      return copy_stored<std::make_signed_t<Unsigned>>(grid, planes);
    case NumberType::Kind::real:
      return copy_stored<Real>(grid, planes);
  }
}

template <class Out>
void copy_any_type(const ValueGrid& grid, Out* planes) {
  if (grid.type.bytes == 1) return copy_of_width<std::uint8_t, std::uint8_t>(grid, planes);
  if (grid.type.bytes == 2) return copy_of_width<std::uint16_t, StoredHalf>(grid, planes);
  if (grid.type.bytes == 4) return copy_of_width<std::uint32_t, float>(grid, planes);
  copy_of_width<std::uint64_t, double>(grid, planes);
}

}  // namespace

ValueGrid ValueGrid::dense(const std::uint8_t* data, Size size, int bands, NumberType type) {
  const std::ptrdiff_t pixel = std::ptrdiff_t{bands} * type.bytes;
  return {data, size, bands, type, pixel, pixel * size.width, type.bytes};
}

ValueGrid ValueGrid::crop(Rect region) const {
  ValueGrid part = *this;
  part.data += region.y * down + region.x * across;
  part.size = region.size();
  return part;
}

ValueGrid ValueGrid::turned_upright(Orientation orientation) const {
  ValueGrid turned = *this;
  if (orientation.mirror_x) {
    turned.data += (size.width - 1) * across;
    turned.across = -across;
  }
  if (orientation.mirror_y) {
    turned.data += (size.height - 1) * down;
    turned.down = -down;
  }
  if (orientation.transposed) std::swap(turned.across, turned.down);
  turned.size = orientation.upright_size(size);
  return turned;
}

MaskView grid_to_mask(const ValueGrid& grid, ByteBuffer& buffer) {
  const NumberType type = grid.type;
  const int bytes = type.kind == NumberType::Kind::whole && type.bytes <= 2 ? type.bytes : 4;
  const bool has_the_type =
      type.always_fits_int32() && type.bytes == bytes && (bytes == 1 || !type.big_endian);
  if (has_the_type && grid.across == bytes && grid.down > 0 &&
      reinterpret_cast<std::uintptr_t>(grid.data) % bytes == 0) {
    return {grid.data, grid.size, grid.down, bytes};
  }
  ValueGrid band = grid;
  band.bands = 1;
  std::uint8_t* out = buffer.take(grid.size.area() * bytes);
  if (bytes == 1) copy_stored<std::uint8_t>(band, out);
  if (bytes == 2) copy_stored<std::uint16_t>(band, reinterpret_cast<std::uint16_t*>(out));
  if (bytes == 4) copy_any_type(band, reinterpret_cast<std::int32_t*>(out));
  return {out, grid.size, std::ptrdiff_t{grid.size.width} * bytes, bytes};
}

void grid_to_planes(const ValueGrid& grid, float* planes) { copy_any_type(grid, planes); }

}  // namespace pinfeed::detail
