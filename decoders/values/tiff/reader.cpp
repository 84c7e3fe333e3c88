// A strip is read as a tile that is as wide as the image. Both are called blocks here.
#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "core/text.h"
#include "decoders/values/levels.h"
#include "decoders/values/tiff/page.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

class TiffValueReader final : public ValueReader {
 public:
  TiffValueReader(const TiffPage& page, const DecodeOptions& options)
      : page_(page),
        is_tiled_(page.tags.numbers(TiffTag::tile_width).size() > 0),
        layers_(page.tags.number(TiffTag::planar, 1) == 2 ? page.bands : 1),
        block_bands_(page.bands / layers_),
        offsets_(page.tags.numbers(TiffTag::tile_offsets)),
        sizes_(page.tags.numbers(TiffTag::tile_sizes)) {
    header_ = page.value_header();
    if (offsets_.size() == 0) {
      offsets_ = page.tags.numbers(TiffTag::strip_offsets);
      sizes_ = page.tags.numbers(TiffTag::strip_sizes);
    }
    block_ = read_block_size();
    check_value_count(block_, block_bands_, options, "a strip or tile of the TIFF");
    across_ = divide_up<std::size_t>(page.size.width, block_.width);
    down_ = divide_up<std::size_t>(page.size.height, block_.height);
    row_bytes_ = divide_up<std::size_t>(block_.width * block_bands_ * page.depth, 8);
    check_blocks();
  }

  ValueGrid read(Rect region, ValueUse use, ValueScratch& scratch) const override {
    const bool has_palette = page_.colors == TiffColors::palette;
    const ValueGrid grid = gather(region, use == ValueUse::mask ? 1 : layers_, scratch);
    if (use == ValueUse::planes) {
      return has_palette ? look_up_palette(grid, page_.palette(), scratch.looked_up) : grid;
    }
    if (has_palette || page_.type.kind != NumberType::Kind::whole) return grid;
    return levels_as_pillow(grid, page_.depth, page_.colors == TiffColors::white_is_zero,
                            scratch.looked_up);
  }

 private:
  Size read_block_size() const {
    if (is_tiled_) {
      return {tiff_count(page_.tags, TiffTag::tile_height, "tile height"),
              tiff_count(page_.tags, TiffTag::tile_width, "tile width")};
    }
    const std::uint64_t rows = page_.tags.number(TiffTag::strip_height, 0);
    const bool is_one_strip = rows == 0 || rows > static_cast<std::uint64_t>(page_.size.height);
    return {is_one_strip ? page_.size.height : static_cast<int>(rows), page_.size.width};
  }

  /// Checks that every block lies within the file and could hold its rows, so that no crop hides a
  /// truncation.
  void check_blocks() const {
    const bool needs_sizes = page_.compression != TiffCompression::none;
    const std::size_t listed =
        needs_sizes ? std::min(offsets_.size(), sizes_.size()) : offsets_.size();
    if (listed / layers_ < across_ * down_) {
      throw SampleError(text("the TIFF is damaged: it lists only ", listed, " strips or tiles"));
    }
    for (std::size_t index = 0; index < layers_ * across_ * down_; ++index) {
      if (is_left_out(index)) {
        check_that_gaps_are_zero();
      } else if (bytes_needed(index) / best_tiff_ratio(page_.compression) > packed(index).size()) {
        refuse_block(index);
      }
    }
  }

  /// GDAL does not write the empty blocks of a sparse file.
  bool is_left_out(std::size_t index) const {
    return offsets_[index] == 0 && index < sizes_.size() && sizes_[index] == 0;
  }

  void check_that_gaps_are_zero() const {
    const std::string_view filler = as_chars(page_.tags.numbers(TiffTag::no_data).bytes);
    if (filler.find_first_not_of(std::string_view("0.\0", 3)) == std::string_view::npos) return;
    throw SampleError(
        "the TIFF leaves out tiles that stand for a value other than 0; save it without SPARSE_OK");
  }

  [[noreturn]] void refuse_block(std::size_t index) const {
    throw SampleError(text("the TIFF is damaged: ", is_tiled_ ? "tile " : "strip ", index,
                           " does not decompress"));
  }

  /// The bytes that a block decompresses to, counting only its rows within the image.
  std::size_t bytes_needed(std::size_t index) const {
    const std::size_t top = index / across_ % down_ * block_.height;
    return std::min<std::size_t>(block_.height, page_.size.height - top) * row_bytes_;
  }

  Bytes packed(std::size_t index) const {
    const bool is_plain = page_.compression == TiffCompression::none;
    return page_.tags.bytes_at(offsets_[index], is_plain ? bytes_needed(index) : sizes_[index]);
  }

  /// The region's values from the first `layers`, each of which comes out dense.
  ValueGrid gather(Rect region, std::size_t layers, ValueScratch& scratch) const {
    NumberType type = page_.type;
    if (page_.predictor != TiffPredictor::none) type.big_endian = false;
    const std::size_t pixel = block_bands_ * type.bytes;
    const std::size_t layer_bytes = region.size().area() * pixel;
    std::uint8_t* out = scratch.stored.take(layers * layer_bytes);
    ValueGrid grid = ValueGrid::dense(out, region.size(), static_cast<int>(block_bands_), type);
    if (layers > 1) {
      grid.bands = page_.bands;
      grid.band_step = static_cast<std::ptrdiff_t>(layer_bytes);
    }
    for (std::size_t layer = 0; layer < layers; ++layer, out += layer_bytes) {
      for (int y = 0, height = 0; y < region.height; y += height) {
        const int top = (region.y + y) % block_.height;
        height = std::min(block_.height - top, region.height - y);
        const std::size_t first = (layer * down_ + (region.y + y) / block_.height) * across_;
        for (int x = 0, width = 0; x < region.width; x += width) {
          const int left = (region.x + x) % block_.width;
          width = std::min(block_.width - left, region.width - x);
          copy_part(first + (region.x + x) / block_.width, {left, top, width, height},
                    out + y * grid.down + x * pixel, grid.down, scratch);
        }
      }
    }
    return grid;
  }

  /// Copies `part` of a block to rows that are `stride` bytes apart.
  void copy_part(std::size_t index, Rect part, std::uint8_t* out, std::ptrdiff_t stride,
                 ValueScratch& scratch) const {
    const std::size_t first = part.x * block_bands_;
    const std::size_t count = part.width * block_bands_;
    const std::size_t bytes = page_.type.bytes;
    if (is_left_out(index)) {
      for (int y = 0; y < part.height; ++y) std::memset(out + y * stride, 0, count * bytes);
      return;
    }
    const std::uint8_t* rows = packed(index).data();
    std::uint8_t* room = nullptr;  // for the block, then for one more row
    const std::size_t block_bytes = block_.height * row_bytes_;
    if (page_.compression != TiffCompression::none) {
      rows = room = scratch.block.take(block_bytes + row_bytes_);
      if (decompress_tiff(page_.compression, packed(index), {room, block_bytes}, scratch.inflater) <
          bytes_needed(index)) {
        refuse_block(index);
      }
    }
    for (int y = part.y; y < part.y + part.height; ++y, out += stride) {
      const std::uint8_t* row = rows + y * row_bytes_;
      if (page_.predictor != TiffPredictor::none) {
        undo_tiff_predictor(page_.predictor, {room + y * row_bytes_, row_bytes_}, page_.type,
                            block_bands_, first + count, room + block_bytes);
        row = room + block_bytes;
      }
      if (page_.depth < 8) {
        unpack_levels(row, page_.depth, first, count, out);
      } else {
        std::memcpy(out, row + first * bytes, count * bytes);
      }
    }
  }

  TiffPage page_;
  bool is_tiled_;
  std::size_t layers_;  // layers of blocks: one for each band, or one for all bands
  std::size_t block_bands_;
  TiffNumbers offsets_;
  TiffNumbers sizes_;
  Size block_;
  std::size_t across_ = 0;  // blocks in a layer's row, and in its column
  std::size_t down_ = 0;
  std::size_t row_bytes_ = 0;  // of a block
};

/// Whether a decoder that gives `given` has every band of the page, and every bit of it.
bool keeps_tiff_values(const TiffPage& page, const ValueLayout& given) {
  using enum NumberType::Kind;
  const NumberType stored = page.type;
  const bool is_scaled = page.depth > 1 && page.depth < 8 && page.colors != TiffColors::palette;
  const bool is_divided_by_alpha = page.tags.number(TiffTag::extra_bands, 0) == 1;
  const bool has_room = given.type.kind == stored.kind
                            ? given.type.bytes >= stored.bytes
                            : stored.kind == whole && given.type.bytes > stored.bytes;
  // Pillow swaps the bytes of these a second time, after libtiff has.
  const bool is_swapped = stored.big_endian && stored.kind != whole;
  return given.bands == page.value_header().layout.bands && has_room && !is_scaled &&
         !is_divided_by_alpha && !is_swapped;
}

}  // namespace

OpenedValues open_tiff_values(Bytes file, const DecodeOptions& options) {
  const TiffPage page(file);
  check_value_count(page.size, page.bands, options);
  const std::string feature = page.unread_feature();
  if (feature.empty()) return std::make_shared<TiffValueReader>(page, options);
  try {
    OpenedValues other = open_decoded_values(file, options);
    const bool is_that_page = other->header().size.area() == page.size.area();
    if (is_that_page && keeps_tiff_values(page, other->header().layout)) return other;
  } catch (const SampleError&) {  // the reason below says more than that no decoder knows the file
  }
  throw SampleError(text("the TIFF has ", feature, ", and no decoder here gives its ", page.bands,
                         " band(s) of ", page.depth,
                         " bits unchanged; save it with 8, 16, 32 or 64 bits, and with deflate, "
                         "LZW or no compression"));
}

}  // namespace pinfeed::detail
