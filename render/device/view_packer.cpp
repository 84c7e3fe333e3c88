#include "render/device/view_packer.h"

#include <cstring>

#include "core/arithmetic.h"

namespace pinfeed::detail {
namespace {

/// The same axis, of an image that is stored the other way round.
Axis mirrored(Axis axis, int length) {
  axis.offset = length - axis.offset - axis.extent;
  axis.mirror = !axis.mirror;
  return axis;
}

/// At most `most`, and such that the last tile is about as full as the others.
int even_share(int outputs, int most) { return divide_up(outputs, divide_up(outputs, most)); }

}  // namespace

std::optional<ViewPacker> ViewPacker::make(std::span<const Step> steps, Orientation orientation,
                                           Size upright) {
  const auto& step = std::get<Resample>(steps.front().action);
  if (steps.size() != 1 || step.size().area() > kMaxViewPixels) return {};
  const Size stored = orientation.upright_size(upright);
  Axis x = orientation.transposed ? step.y : step.x;
  Axis y = orientation.transposed ? step.x : step.y;
  if (orientation.mirror_x) x = mirrored(x, stored.width);
  if (orientation.mirror_y) y = mirrored(y, stored.height);
  ViewPacker packer(x, y, step.vertical_first() == orientation.transposed, orientation.transposed);
  if (!packer.choose_tile()) return {};
  return packer;
}

// Large tiles convert the fewest pixels twice, so start large and shrink the side that costs more.
bool ViewPacker::choose_tile() {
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

std::size_t ViewPacker::tiles() const {
  return Size(divide_up(y_.outputs(), tile_.height), divide_up(x_.outputs(), tile_.width)).area();
}

Room ViewPacker::room() const {
  const std::size_t tables = (x_.table_size() + y_.table_size()) * sizeof(std::int32_t);
  return {round_up<std::size_t>(sizeof(kernel::ResizeView) + tables, 128), 0, tiles()};
}

PackedView ViewPacker::pack(std::span<std::byte> slot, std::size_t offset,
                            std::size_t image) const {
  std::size_t next = offset + sizeof(kernel::ResizeView);
  const auto pack_axis = [&](const Taps& taps, int tile) {
    const std::size_t table = std::exchange(next, next + taps.table_size() * sizeof(std::int32_t));
    taps.write_table(reinterpret_cast<std::int32_t*>(&slot[table]));
    const auto word = [](auto value) { return static_cast<std::uint32_t>(value); };
    return kernel::ResizeAxis{word(table), word(taps.count()), word(taps.begin()),
                              word(taps.outputs()), word(tile)};
  };
  const kernel::ResizeView view{static_cast<std::uint32_t>(image), pack_axis(x_, tile_.width),
                                pack_axis(y_, tile_.height), x_first_, transposed_};
  std::memcpy(&slot[offset], &view, sizeof view);
  return {offset, tiles()};
}

}  // namespace pinfeed::detail
