// Reads the values of a format that has no reader of its own, through its image decoder.
#include "decoders/encoded_image.h"
#include "decoders/values/reader.h"

namespace pinfeed::detail {
namespace {

class DecodedValueReader final : public ValueReader {
 public:
  DecodedValueReader(Bytes file, const DecodeOptions& options)
      : file_{file, options.allow_truncated},
        image_(file, options),
        values_(dynamic_cast<const ValueDecoder*>(image_.decoder())) {
    const bool is_gray = image_.jpeg() != nullptr && image_.jpeg()->components == 1;
    header_ = {image_.header().size, image_.header().orientation, {is_gray ? 1 : 3, {}, is_gray}};
    if (values_ != nullptr) header_.layout = values_->value_layout(image_.header());
  }

  ValueGrid read(Rect region, ValueUse use, ValueScratch& scratch) const override {
    if (values_ != nullptr) {
      return values_->decode_values(file_, image_.header(), use, scratch.stored).crop(region);
    }
    if (!scratch.colors) scratch.colors = std::make_shared<DecodeBuffers>();
    const ImageView pixels = image_.decode_stored(region, *scratch.colors);
    ValueGrid grid = ValueGrid::dense(reinterpret_cast<const std::uint8_t*>(pixels.data),
                                      pixels.size, sizeof(Pixel));
    grid.bands = header_.layout.bands;
    grid.down = pixels.stride * grid.across;
    return grid;
  }

 private:
  ImageFile file_;
  EncodedImage image_;
  const ValueDecoder* values_;  // null if the decoder gives only colours
};

}  // namespace

OpenedValues open_decoded_values(Bytes file, const DecodeOptions& options) {
  return std::make_shared<DecodedValueReader>(file, options);
}

}  // namespace pinfeed::detail
