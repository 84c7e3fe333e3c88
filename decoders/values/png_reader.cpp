#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "decoders/png/plain.h"
#include "decoders/png/stream.h"
#include "decoders/png/unfilter_bytes.h"
#include "decoders/values/levels.h"
#include "decoders/values/reader.h"

namespace pinfeed::detail {
namespace {

/// Gathers libpng's rows into a whole image.
class PngSamples final : public PngRowSink {
 public:
  PngSamples(std::uint8_t* samples, const ValueGrid& layout) : samples_(samples), layout_(layout) {}

  void write(const PngRow& row) override {
    const std::size_t pixel = layout_.across;
    std::uint8_t* out = samples_ + row.y * layout_.down + row.x * pixel;
    for (std::size_t i = 0; i < row.count; ++i) {
      std::memcpy(out + i * row.stride * pixel, row.samples + i * pixel, pixel);
    }
  }

 private:
  std::uint8_t* samples_;
  ValueGrid layout_;
};

class PngValueReader final : public ValueReader {
 public:
  PngValueReader(Bytes file, bool allow_truncated)
      : png_(read_png_chunks(file, allow_truncated)),
        channels_(static_cast<int>(png_.channels())),
        allow_truncated_(allow_truncated) {
    const NumberType type{.bytes = png_.depth == 16 ? 2 : 1, .big_endian = true};
    header_ = {png_.size, png_.orientation, {has_palette() ? 3 : channels_, type, channels_ <= 2}};
  }

  ValueGrid read(Rect region, ValueUse use, ValueScratch& scratch) const override {
    const std::optional<int> start =
        png_.interlaced ? std::nullopt
                        : inflate_png_rows(png_, region.y, scratch.inflater, scratch.inflated);
    const ValueGrid grid = start ? unfilter(*start, region, scratch) : stream(scratch).crop(region);
    if (use == ValueUse::planes) {
      return has_palette() ? look_up_palette(grid, png_.colors(), scratch.looked_up) : grid;
    }
    return has_palette() ? grid : levels_as_pillow(grid, png_.depth, false, scratch.looked_up);
  }

 private:
  bool has_palette() const { return png_.color_type == 3; }

  ValueGrid dense(const std::uint8_t* data, Size size) const {
    return ValueGrid::dense(data, size, channels_, header_.layout.type);
  }

  /// Unfilters the inflated rows in place, from row `start`, and no further right or down than the
  /// region goes.
  ValueGrid unfilter(int start, Rect region, ValueScratch& scratch) const {
    const std::size_t pixel_bits = png_.channels() * png_.depth;
    const auto needed = divide_up<std::size_t>((region.x + region.width) * pixel_bits, 8);
    const std::size_t row_bytes = png_.row_bytes();
    std::uint8_t* const rows = scratch.inflated.data() + 1;
    std::uint8_t* above = scratch.stored.take(needed);
    std::fill_n(above, needed, 0);
    for (int y = start; y < region.y + region.height; ++y) {
      std::uint8_t* row = rows + y * row_bytes;
      unfilter_bytes(static_cast<PngFilter>(row[-1]), {row, needed}, above,
                     divide_up<std::size_t>(pixel_bits, 8));
      above = row;
    }
    if (png_.depth >= 8) {
      ValueGrid whole = dense(rows, png_.size);
      whole.down = static_cast<std::ptrdiff_t>(row_bytes);
      return whole.crop(region);
    }
    std::uint8_t* levels = scratch.stored.take(region.size().area());
    for (int y = 0; y < region.height; ++y) {
      unpack_levels(rows + (region.y + y) * row_bytes, png_.depth, region.x, region.width,
                    levels + Size(y, region.width).area());
    }
    return dense(levels, region.size());
  }

  ValueGrid stream(ValueScratch& scratch) const {
    const std::size_t size = png_.size.area() * channels_ * header_.layout.type.bytes;
    std::uint8_t* samples = scratch.stored.take(size);
    if (allow_truncated_) std::fill_n(samples, size, 0);
    const ValueGrid whole = dense(samples, png_.size);
    PngSamples sink(samples, whole);
    stream_png_rows(png_, allow_truncated_, sink);
    return whole;
  }

  PngChunks png_;
  int channels_;
  bool allow_truncated_;
};

}  // namespace

OpenedValues open_png_values(Bytes file, const DecodeOptions& options) {
  return std::make_shared<PngValueReader>(file, options.allow_truncated);
}

}  // namespace pinfeed::detail
