#include "render/host/resample.h"

#include <algorithm>

#include "render/effects/shared.h"
#include "render/host/resample_simd.h"

namespace pinfeed::detail {

Rect footprint(const Resample& step) {
  const Taps x(step.x);
  const Taps y(step.y);
  return {x.begin(), y.begin(), x.length(), y.length()};
}

void Resampler::run(const Resample& step, ImageView in, ImageView out) {
  if (step.x.keeps_pixels()) {
    vertical(Taps(step.y), in, out);
  } else if (step.y.keeps_pixels()) {
    horizontal(Taps(step.x), in, out);
  } else if (step.vertical_first()) {
    const ImageView between = between_.reshape({out.size.height, in.size.width});
    vertical(Taps(step.y), in, between);
    horizontal(Taps(step.x), between, out);
  } else {
    const ImageView between = between_.reshape({in.size.height, out.size.width});
    horizontal(Taps(step.x), in, between);
    vertical(Taps(step.y), between, out);
  }
}

void Resampler::blur(std::span<const int> filter, bool along_x, ImageView in, ImageView out) {
  const int radius = filter[0];
  const int length = along_x ? in.size.width : in.size.height;
  const int taps = std::min(2 * radius + 1, length);
  table_.assign(Size(length, taps + 1).area(), 0);
  std::int32_t* row = table_.data();
  for (int at = 0; at < length; ++at, row += taps + 1) {
    row[0] = std::clamp(at - radius, 0, length - taps);
    for (int offset = -radius; offset <= radius; ++offset) {
      row[1 + kernel::reflect(at + offset, length) - row[0]] += filter[1 + std::abs(offset)];
    }
  }
  if (along_x) {
    filter_rows(in, table_.data(), taps, out, strip_.reshape({kStripRows, 2 * length}).data);
  } else {
    filter_columns(in, table_.data(), taps, out);
  }
}

const std::int32_t* Resampler::table_of(const Taps& taps) {
  table_.resize(taps.table_size());
  taps.write_table(table_.data());
  return table_.data();
}

// A single tap always has weight 1, so both passes then only pick pixels.
void Resampler::horizontal(const Taps& taps, ImageView in, ImageView out) {
  const std::int32_t* table = table_of(taps);
  if (taps.count() > 1) {
    const ImageView strip = strip_.reshape({kStripRows, in.size.width + out.size.width});
    filter_rows(in, table, taps.count(), out, strip.data);
    return;
  }
  for (int y = 0; y < out.size.height; ++y) {
    for (std::ptrdiff_t x = 0; x < out.size.width; ++x) out.row(y)[x] = in.row(y)[table[2 * x]];
  }
}

void Resampler::vertical(const Taps& taps, ImageView in, ImageView out) {
  const std::int32_t* table = table_of(taps);
  if (taps.count() > 1) {
    filter_columns(in, table, taps.count(), out);
    return;
  }
  for (int y = 0; y < out.size.height; ++y, table += 2) {
    std::copy_n(in.row(table[0]), out.size.width, out.row(y));
  }
}

}  // namespace pinfeed::detail
