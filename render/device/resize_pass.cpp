#include "render/device/resize_pass.h"

#include "core/arithmetic.h"

namespace pinfeed::detail {
namespace {

/// The same axis, of an image that is stored the other way round.
Axis mirrored(Axis axis, int length) {
  axis.offset = length - axis.offset - axis.extent;
  axis.mirror = !axis.mirror;
  return axis;
}

/// A tile's side of at most `most` outputs, such that the last tile is about as full as the others.
int even_share(int outputs, int most) { return divide_up(outputs, divide_up(outputs, most)); }

}  // namespace

std::optional<ResizePass> ResizePass::make(const Resample& step, Size input,
                                           Orientation orientation) {
  const Size stored = orientation.upright_size(input);
  Axis x = orientation.transposed ? step.y : step.x;
  Axis y = orientation.transposed ? step.x : step.y;
  if (orientation.mirror_x) x = mirrored(x, stored.width);
  if (orientation.mirror_y) y = mirrored(y, stored.height);
  ResizePass pass(x, y, step.vertical_first() == orientation.transposed, orientation.transposed);
  if (!pass.choose_tile()) return {};
  return pass;
}

// Large tiles convert the fewest pixels twice, so start large and shrink the side that costs more.
bool ResizePass::choose_tile() {
  constexpr int kQuadSlack = 6;  // a strip's columns are widened to aligned fours
  for (Size most{32, 64};;) {
    tile_ = {even_share(y_.outputs(), most.height), even_share(x_.outputs(), most.width)};
    const std::int64_t columns = x_.most_read(tile_.width) + kQuadSlack;
    const std::int64_t rows = y_.most_read(tile_.height);
    const bool line_fits =
        x_first_ ? columns <= kernel::RESIZE_STRIP : 4 * rows <= kernel::RESIZE_STRIP;
    const std::int64_t between = x_first_ ? rows * tile_.width : columns * tile_.height;
    if (line_fits && between <= kernel::RESIZE_BETWEEN) return true;
    if (tile_.area() == 1) return false;
    bool narrow = line_fits ? tile_.width > tile_.height : x_first_;
    if ((narrow ? tile_.width : tile_.height) == 1) narrow = !narrow;
    most = tile_;
    int& side = narrow ? most.width : most.height;
    side -= std::max(side / 8, 1);
  }
}

std::size_t ResizePass::tiles() const {
  return Size(divide_up(y_.outputs(), tile_.height), divide_up(x_.outputs(), tile_.width)).area();
}

void ResizePass::pack(SlotWriter& writer, kernel::Pass& pass) const {
  const auto pack_axis = [&](const Taps& taps, int tile) {
    const std::uint32_t table = writer.offset();
    taps.write_table(writer.take<std::int32_t>(taps.table_size()));
    const auto word = [](int value) { return static_cast<std::uint32_t>(value); };
    return kernel::ResizeAxis{table,
                              word(taps.count()),
                              taps.begin(),
                              taps.begin() + taps.length(),
                              word(taps.outputs()),
                              word(tile)};
  };
  pass.x = pack_axis(x_, tile_.width);
  pass.y = pack_axis(y_, tile_.height);
  pass.x_first = x_first_ ? 1 : 0;
  pass.transposed = transposed_ ? 1 : 0;
}

}  // namespace pinfeed::detail
