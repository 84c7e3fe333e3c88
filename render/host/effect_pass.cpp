#include "render/host/effect_pass.h"

#include <array>
#include <bit>
#include <utility>
#include <vector>

// The loops are plain C++. Highway compiles them for each instruction set, and picks at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/host/effect_pass.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {

// With the kind a constant, the loop holds that effect's code alone.
template <int kKind>
HWY_FLATTEN void make_row(const int* __restrict arguments, const int* __restrict tables,
                          pixels::Picture image, int y, int width, Pixel* __restrict out) {
  for (int x = 0; x < width; ++x)
    out[x] = kernel::make_pixel(kKind, arguments, tables, image, x, y);
}

template <int kKind>
HWY_FLATTEN void change_row(const int* __restrict arguments, int y, int width,
                            Pixel* __restrict row) {
  for (int x = 0; x < width; ++x) row[x] = kernel::change_pixel(kKind, arguments, row[x], x, y);
}

/// What turn_hue gives for one row. A host divides floats exactly, and many at once, so this takes
/// Pillow's own steps.
template <>
HWY_FLATTEN void change_row<kernel::EFFECT_HUE>(const int* __restrict arguments, int /*y*/,
                                                int width, Pixel* __restrict row) {
  const int shift = arguments[0];
  const auto quotient = [](int above, int below) {
    return static_cast<float>(above) / static_cast<float>(below + int{below == 0});
  };
  for (int x = 0; x < width; ++x) {
    const auto [value, chroma, sixth, sign, lack] = kernel::shade_of(row[x]);
    const float sixths = static_cast<float>(sixth) + quotient(sign * lack, chroma);
    const auto turn = static_cast<float>(sixths / 6.0 + static_cast<double>(int{sixth < 0}));
    const int hue = static_cast<int>(turn * 255.0);
    const int saturation = static_cast<int>(quotient(255 * chroma, value));
    row[x] = kernel::hsv_pixel((hue + shift) & 255, saturation, value);
  }
}

/// What mean_level gives, without a histogram.
HWY_FLATTEN Pixel mean_gray(pixels::Picture image) {
  std::int64_t sum = 0;
  for (std::ptrdiff_t y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x)
      sum += pixels::gray_of(image.pixels[y * image.stride + x]);
  }
  const std::int64_t area = std::int64_t{image.width} * image.height;
  return static_cast<Pixel>((2 * sum + area) / (2 * area)) * 0x010101;
}

HWY_FLATTEN void contrast_row(Pixel mean, float factor, pixels::Picture image, int y, Pixel* out) {
  const Pixel* row = image.pixels + std::ptrdiff_t{y} * image.stride;
  for (int x = 0; x < image.width; ++x) out[x] = kernel::blend_pixel(mean, row[x], factor);
}

/// What box_at gives for one row. The levels of all channels are summed alike, as one run of bytes.
/// `line` and `sums` are working memory.
HWY_FLATTEN void box_row(const int* box, bool along_x, pixels::Picture image, int y,
                         std::vector<Pixel>& line, std::vector<std::uint32_t>& sums, Pixel* out) {
  const int reach = box[0] + 1;
  const auto row_at = [&](int at) {
    return image.pixels + std::ptrdiff_t{std::clamp(at, 0, image.height - 1)} * image.stride;
  };
  if (along_x) {
    line.assign(reach, row_at(y)[0]);
    line.insert(line.end(), row_at(y), row_at(y) + image.width);
    line.insert(line.end(), reach, row_at(y)[image.width - 1]);
  }
  const auto tap = [&](int offset) {
    return reinterpret_cast<const std::uint8_t*>(along_x ? &line[reach + offset]
                                                         : row_at(y + offset));
  };
  const std::size_t count = image.width * sizeof(Pixel);
  sums.assign(count, 0);
  std::uint32_t* __restrict sum = sums.data();
  for (int offset = 1 - reach; offset < reach; ++offset) {
    const std::uint8_t* __restrict levels = tap(offset);
    for (std::size_t i = 0; i < count; ++i) sum[i] += levels[i];
  }
  const std::uint8_t* __restrict before = tap(-reach);
  const std::uint8_t* __restrict after = tap(reach);
  auto* __restrict made = reinterpret_cast<std::uint8_t*>(out);
  const std::uint32_t inner = box[1];
  const std::uint32_t outer = box[2];
  for (std::size_t i = 0; i < count; ++i) {
    made[i] = (sum[i] * inner + (before[i] + after[i]) * outer + (1 << 23)) >> 24;
  }
}

/// What sharpen_at gives for one row, with no branch in the loop.
HWY_FLATTEN void sharpen_row(float factor, pixels::Picture image, int y, Pixel* __restrict out) {
  std::copy_n(image.pixels + std::ptrdiff_t{y} * image.stride, image.width, out);
  if (y == 0 || y == image.height - 1) return;
  for (int x = 1; x < image.width - 1; ++x) out[x] = kernel::sharpen_inner(image, x, y, factor);
}

/// What warp_at gives for one row. It first gathers the neighbours of a run of pixels, so that the
/// arithmetic can take many pixels at once. Along an axis with one tap, no point lies between
/// pixels.
template <int kColumns, int kRows>
HWY_FLATTEN void warp_row(const int* arguments, int taps, pixels::Picture image, int y, int width,
                          Pixel* __restrict out) {
  constexpr int kRun = 32;
  constexpr std::int64_t kHalf = std::int64_t{1} << 31;
  std::array<std::array<std::array<Pixel, kRun>, kColumns>, kRows> near{};
  std::array<float, kRun> across{}, down{};
  const auto at = [&](int x) {
    return std::pair(kernel::warp_coordinate(arguments + 1, x, y),
                     kernel::warp_coordinate(arguments + 7, x, y));
  };
  for (int start = 0; start < width; start += kRun) {
    const int count = std::min(kRun, width - start);
    for (int i = 0; i < count; ++i) {
      const auto [u, v] = at(start + i);
      across[i] = kernel::fraction_of(u - kHalf);
      down[i] = kernel::fraction_of(v - kHalf);
      const int left = static_cast<int>((u - kHalf) >> 32) - (kColumns - 1) / 2;
      const int top = static_cast<int>((v - kHalf) >> 32) - (kRows - 1) / 2;
      const auto gather = [&](auto pixel_at) {
        for (int row = 0; row < kRows; ++row) {
          for (int column = 0; column < kColumns; ++column)
            near[row][column][i] = pixel_at(left + column, top + row);
        }
      };
      // Equal neighbours give their own value, so the fill needs no arithmetic of its own.
      if (kernel::shows_fill(image, start + i, y, u, v, taps, arguments)) {
        gather([&](int /*column*/, int /*row*/) { return static_cast<Pixel>(arguments[0]); });
      } else if (left >= 0 && top >= 0 && left + kColumns <= image.width &&
                 top + kRows <= image.height) {
        gather([&](int column, int row) {
          return image.pixels[std::ptrdiff_t{row} * image.stride + column];
        });
      } else {
        gather([&](int column, int row) { return pixels::pixel_at(image, column, row); });
      }
    }
    const auto level = [&](int i, int shift) {
      std::array<float, 4> rows{}, columns{};
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
        for (int column = 0; column < kColumns; ++column)
          columns[column] =
              static_cast<float>(static_cast<int>(near[row][column][i] >> shift & 255));
        rows[row] =
            kColumns == 1 ? columns[0] : kernel::interpolate(columns.data(), kColumns, across[i]);
      }
      return static_cast<int>(kRows == 1 ? rows[0]
                                         : kernel::interpolate(rows.data(), kRows, down[i]));
    };
    std::array<Pixel, kRun> made;
    for (int i = 0; i < kRun; ++i)
      made[i] = pixels::pixel_of(level(i, 0), level(i, 8), level(i, 16));
    std::copy_n(made.begin(), count, out + start);
  }
}

/// A shear or a shift along one axis leaves the other coordinate at the centres of pixels.
template <int kTaps>
void smooth_warp_row(const int* arguments, pixels::Picture image, int y, int width, Pixel* out) {
  const auto stays_on_centres = [&](const int* matrix_row) {
    const auto is_centre = [&](int x) {
      return static_cast<std::uint32_t>(kernel::warp_coordinate(matrix_row, x, y)) == 1U << 31;
    };
    return is_centre(0) && is_centre(1);
  };
  const auto make = stays_on_centres(arguments + 7)   ? warp_row<kTaps, 1>
                    : stays_on_centres(arguments + 1) ? warp_row<1, kTaps>
                                                      : warp_row<kTaps, kTaps>;
  make(arguments, kTaps, image, y, width, out);
}

template <int... kKinds>
constexpr auto row_makers(std::integer_sequence<int, kKinds...> /*kinds*/) {
  return std::array{&make_row<kKinds>...};
}

template <int... kKinds>
constexpr auto row_changers(std::integer_sequence<int, kKinds...> /*kinds*/) {
  return std::array{&change_row<kKinds>...};
}

/// Runs a pass a row at a time, so that the row stays in the CPU's cache. `first` is null if `out`
/// already holds the first effect's result.
void run_rows(const Effect* first, const int* tables, std::span<const Step> pointwise,
              pixels::Picture image, ImageView out) {
  static constexpr auto kMakers =
      row_makers(std::make_integer_sequence<int, kernel::EFFECT_USER>());
  static constexpr auto kChangers =
      row_changers(std::make_integer_sequence<int, kernel::EFFECT_CONTRAST>());
  const int kind = first != nullptr ? first->kind : -1;
  const Pixel mean = kind == kernel::EFFECT_CONTRAST ? mean_gray(image) : 0;
  std::vector<Pixel> line;
  std::vector<std::uint32_t> sums;
  for (int y = 0; y < out.size.height; ++y) {
    if (kind == kernel::EFFECT_BOX_X || kind == kernel::EFFECT_BOX_Y) {
      box_row(first->arguments.data(), kind == kernel::EFFECT_BOX_X, image, y, line, sums,
              out.row(y));
    } else if (kind == kernel::EFFECT_CONTRAST) {
      contrast_row(mean, std::bit_cast<float>(first->arguments[0]), image, y, out.row(y));
    } else if (kind == kernel::EFFECT_HUE) {
      std::copy_n(image.pixels + std::ptrdiff_t{y} * image.stride, image.width, out.row(y));
      kChangers[kind](first->arguments.data(), y, out.size.width, out.row(y));
    } else if (kind == kernel::EFFECT_SHARPEN) {
      sharpen_row(std::bit_cast<float>(first->arguments[0]), image, y, out.row(y));
    } else if (kind == kernel::EFFECT_WARP_BILINEAR) {
      smooth_warp_row<2>(first->arguments.data(), image, y, out.size.width, out.row(y));
    } else if (kind == kernel::EFFECT_WARP_BICUBIC) {
      smooth_warp_row<4>(first->arguments.data(), image, y, out.size.width, out.row(y));
    } else if (first != nullptr) {
      kMakers[first->kind](first->arguments.data(), tables, image, y, out.size.width, out.row(y));
    }
    for (const Step& step : pointwise) {
      const auto& effect = std::get<Effect>(step.action);
      kChangers[effect.kind](effect.arguments.data(), y, out.size.width, out.row(y));
    }
  }
}

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {
namespace {

void make_tables(const Effect& effect, ImageView image, int* tables) {
  std::fill_n(tables, 768, 0);
  for (int y = 0; y < image.size.height; ++y) {
    for (const Pixel pixel : std::span(image.row(y), image.size.width)) {
      ++tables[pixels::red_of(pixel)];
      ++tables[256 + pixels::green_of(pixel)];
      ++tables[512 + pixels::blue_of(pixel)];
    }
  }
  for (const int channel : {0, 256, 512}) {
    int* table = tables + channel;
    const int survey = kernel::survey_levels(effect.kind, table);
    for (int level = 0; level < 256; ++level) {
      table[level] =
          kernel::table_entry(effect.kind, effect.arguments.data(), survey, level, table[level]);
    }
  }
}

}  // namespace

HWY_EXPORT(run_rows);

void run_pass(const Effect& effect, std::span<const Step> pointwise, ImageView in, ImageView out,
              Resampler& resampler) {
  const Effect* first = &effect;
  const pixels::Picture image{in.data, in.size.width, in.size.height, static_cast<int>(in.stride)};
  std::array<int, 768> tables;
  if (kernel::needs_tables(first->kind) && first->kind != kernel::EFFECT_CONTRAST) {
    make_tables(*first, in, tables.data());
  } else if (first->kind == kernel::EFFECT_BLUR_X || first->kind == kernel::EFFECT_BLUR_Y) {
    resampler.blur(first->arguments, first->kind == kernel::EFFECT_BLUR_X, in, out);
    first = nullptr;
  } else if (first->user != nullptr) {
    first->user->run_on_host(image, first->arguments.data(), out);
    first = nullptr;
  }
  HWY_DYNAMIC_DISPATCH(run_rows)(first, tables.data(), pointwise, image, out);
}

}  // namespace pinfeed::detail
#endif
