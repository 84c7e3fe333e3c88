#include "render/host/effect_pass.h"

#include <array>
#include <utility>

// The loops are plain C++. Highway compiles them for each instruction set, and picks at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/host/effect_pass.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>
#include <vector>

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

template <int... kKinds>
constexpr auto row_makers(std::integer_sequence<int, kKinds...> /*kinds*/) {
  return std::array{&make_row<kKinds>...};
}

template <int... kKinds>
constexpr auto row_changers(std::integer_sequence<int, kKinds...> /*kinds*/) {
  return std::array{&change_row<kKinds>...};
}

/// A row at a time, so that it stays in the cache. `first` is null if `out` holds its result.
void run_rows(const Effect* first, const int* tables, std::span<const Step> pointwise,
              pixels::Picture image, ImageView out) {
  static constexpr auto kMakers =
      row_makers(std::make_integer_sequence<int, kernel::EFFECT_USER>());
  static constexpr auto kChangers =
      row_changers(std::make_integer_sequence<int, kernel::EFFECT_CONTRAST>());
  const int kind = first != nullptr ? first->kind : -1;
  std::vector<Pixel> line;
  std::vector<std::uint32_t> sums;
  for (int y = 0; y < out.size.height; ++y) {
    if (kind == kernel::EFFECT_BOX_X || kind == kernel::EFFECT_BOX_Y) {
      box_row(first->arguments.data(), kind == kernel::EFFECT_BOX_X, image, y, line, sums,
              out.row(y));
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
      const Pixel counted = kernel::counted_as(effect.kind, pixel);
      ++tables[pixels::red_of(counted)];
      ++tables[256 + pixels::green_of(counted)];
      ++tables[512 + pixels::blue_of(counted)];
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
  if (kernel::needs_tables(first->kind)) {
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
