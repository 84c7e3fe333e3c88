#include "decoders/values/value_image.h"

#include <algorithm>

#include "core/text.h"
#include "decoders/encoded_image.h"
#include "decoders/png/chunks.h"
#include "decoders/values/reader.h"
#include "decoders/values/tiff/directory.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

OpenedValues open_values(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw) {
  if (raw) return open_raw_values(bytes, *raw);
  if (is_png(bytes)) return open_png_values(bytes, options);
  if (is_tiff(bytes)) return open_tiff_values(bytes, options);
  if (is_npy(bytes)) return open_npy_values(bytes);
  return open_decoded_values(bytes, options);
}

[[noreturn]] void refuse_as_mask(int bands) {
  if (bands == 3 || bands == 4) {
    throw SampleError(text("it is a colour mask, with ", bands,
                           " channels; map its colours to class numbers, and save those as a gray "
                           "or palette PNG"));
  }
  throw SampleError(
      text("the mask has ", bands, " bands; save one band of class numbers, or read it as Planes"));
}

}  // namespace

void check_value_count(Size size, std::size_t bands, const DecodeOptions& options,
                       const char* what) {
  // The cap is more than any memory holds, and keeps counts of bytes and bits from overflowing.
  const std::uint64_t most = 4 * std::min(options.max_pixels, std::uint64_t{1} << 48);
  if (size.area() <= most / bands) return;
  throw SampleError(text(what, " is ", describe(size), " with ", bands,
                         " band(s), more values than 4 times max_pixels (", options.max_pixels,
                         ")"));
}

struct ValueBuffers::Parts {
  ValueScratch scratch;
  ByteBuffer mask;
};

ValueBuffers::ValueBuffers() : parts_(std::make_unique<Parts>()) {}
ValueBuffers::ValueBuffers(ValueBuffers&&) noexcept = default;
ValueBuffers& ValueBuffers::operator=(ValueBuffers&&) noexcept = default;
ValueBuffers::~ValueBuffers() = default;

ValueImage::ValueImage(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw)
    : reader_(open_values(bytes, options, raw)) {
  if (options.exif_orientation)
    orientation_ = Orientation::from_exif(reader_->header().orientation);
  check_pixel_count(size(), options);
  check_value_count(size(), bands(), options);
}

Size ValueImage::size() const { return orientation_.upright_size(reader_->header().size); }

int ValueImage::bands() const { return reader_->header().layout.bands; }

ValueGrid ValueImage::read_upright(Rect region, ValueUse use, ValueBuffers& buffers) const {
  const Rect stored = orientation_.stored_region(region, reader_->header().size);
  return reader_->read(stored, use, buffers.parts_->scratch).turned_upright(orientation_);
}

MaskView ValueImage::decode_mask(Rect region, ValueBuffers& buffers) const {
  const ValueLayout& layout = reader_->header().layout;
  if (!layout.is_mask) refuse_as_mask(layout.bands);
  // Values that may be refused are all looked at, so that no crop hides one.
  const Rect read = layout.type.always_fits_int32() ? region : Rect::of(size());
  MaskView mask = grid_to_mask(read_upright(read, ValueUse::mask, buffers), buffers.parts_->mask);
  mask.data +=
      (region.y - read.y) * mask.stride + std::ptrdiff_t{region.x - read.x} * mask.value_bytes;
  mask.size = region.size();
  return mask;
}

void ValueImage::decode_planes(Rect region, ValueBuffers& buffers, float* planes) const {
  grid_to_planes(read_upright(region, ValueUse::planes, buffers), planes);
}

}  // namespace pinfeed::detail
