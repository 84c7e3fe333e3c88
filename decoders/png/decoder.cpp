#include <png.h>

#include <algorithm>
#include <array>

#include "core/messages/warnings.h"
#include "core/text.h"
#include "decoders/codecs.h"
#include "decoders/png/chunks.h"
#include "decoders/png/plain.h"
#include "decoders/png/stream.h"

namespace pinfeed::detail {
namespace {

/// Puts libpng's rows in their places. Alpha is dropped, and 16-bit samples give their high byte
/// unless they are gray and `clips`.
class PngCanvas final : public PngRowSink {
 public:
  PngCanvas(const PngChunks& png, ImageView image, bool clips)
      : png_(png),
        image_(image),
        clips_(clips && png.depth == 16 && png.color_type == PNG_COLOR_TYPE_GRAY) {
    step_ = png.channels() * sample_bytes();
  }

  /// What a pixel is until it is written.
  Pixel blank() const { return colors_[0]; }
  void warn_if_blank() const {
    if (least_ >= most_ || shows_a_picture()) return;
    warn(text("its 16-bit values ",
              clips_ ? "are all cut off at 255, as in Pillow" : "all have the same high byte",
              ", so it comes out blank; scale such images to 8 bits first"));
  }

  void write(const PngRow& row) override {
    const std::uint8_t* in = row.samples;
    const std::size_t stride = row.stride;
    const std::size_t count = row.count;
    Pixel* out = image_.row(row.y) + row.x;
    const std::size_t step = step_;
    const std::size_t next = sample_bytes();
    if (next == 2) note_range(in, count);
    if (clips_) {
      for (std::size_t i = 0; i < count; ++i, in += 2)
        out[i * stride] = colors_[in[0] != 0 ? 255 : in[1]];
    } else if (step < 3 * next) {
      for (std::size_t i = 0; i < count; ++i) out[i * stride] = colors_[in[i * step]];
    } else {
      for (std::size_t i = 0; i < count; ++i, in += step) {
        out[i * stride] = in[0] | in[next] << 8 | in[2 * next] << 16;
      }
    }
  }

 private:
  void note_range(const std::uint8_t* in, std::size_t count) {
    const std::size_t colors = step_ < 6 ? 1 : 3;
    for (std::size_t i = 0; i < count && !shows_a_picture(); ++i, in += step_) {
      for (std::size_t c = 0; c < colors; ++c) {
        const int sample = in[2 * c] << 8 | in[2 * c + 1];
        least_ = std::min(least_, sample);
        most_ = std::max(most_, sample);
      }
    }
  }

  bool shows_a_picture() const {
    return least_ < most_ && (clips_ ? least_ < 255 : least_ >> 8 != most_ >> 8);
  }

  std::size_t sample_bytes() const { return png_.depth == 16 ? 2 : 1; }

  const PngChunks& png_;
  ImageView image_;
  bool clips_;
  int least_ = 65535;  // the range of 16-bit samples, tracked until they also differ in 8 bits
  int most_ = 0;
  std::array<Pixel, 256> colors_ = png_.colors();
  std::size_t step_ = 0;
};

class PngDecoder : public Codec {
 public:
  std::optional<ImageHeader> read_header(const ImageFile& file) const override {
    if (!is_png(file.bytes)) return {};
    PngChunks png = read_png_chunks(file.bytes, file.allow_truncated);
    return ImageHeader{"PNG", png.size, png.orientation, std::move(png)};
  }

  void decode(const ImageFile& file, const ImageHeader& header, ImageView image) const override {
    const auto& png = std::any_cast<const PngChunks&>(header.state);
    PngCanvas canvas(png, image, file.clip_deep_gray);
    for (int y = 0; file.allow_truncated && y < image.size.height; ++y) {
      std::fill_n(image.row(y), image.size.width, canvas.blank());
    }
    stream_png_rows(png, file.allow_truncated, canvas);
    canvas.warn_if_blank();
  }

  std::optional<ImageView> decode_region(const ImageHeader& header, Rect region,
                                         ImageBuffer& buffer,
                                         std::vector<std::uint8_t>& scratch) const override {
    return decode_plain_png(std::any_cast<const PngChunks&>(header.state), region, buffer, scratch);
  }
};

}  // namespace

const Codec& png_decoder() {
  static const auto* decoder = new PngDecoder;  // never destroyed: threads may outlive main
  return *decoder;
}

}  // namespace pinfeed::detail
