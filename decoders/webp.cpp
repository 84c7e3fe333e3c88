#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "decoders/bytes.h"
#include "decoders/codecs.h"
#include "decoders/orientation.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// A still image is a canvas with one frame that covers it.
struct WebpFrame {
  Rect place;
  Bytes bytes;
};

Bytes webp_chunk(const WebPDemuxer* container, const char* type) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(container, type, 1, &found) == 0) return {};
  const Bytes bytes(found.chunk.bytes, found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return bytes;
}

class WebpDecoder : public Codec {
 public:
  std::optional<ImageHeader> read_header(const ImageFile& file) const override {
    const Bytes bytes = file.bytes;
    const std::string_view chars = as_chars(bytes);
    if (chars.size() < 12 || !chars.starts_with("RIFF") || chars.substr(8, 4) != "WEBP") return {};
    const std::size_t stated =
        bytes[4] | bytes[5] << 8 | bytes[6] << 16 | std::size_t{bytes[7]} << 24;
    if (stated > bytes.size() - 8) {
      throw SampleError("the file is truncated, and a WebP is read only whole");
    }

    const WebPData data{bytes.data(), bytes.size()};
    const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> container(WebPDemux(&data),
                                                                             &WebPDemuxDelete);
    WebPIterator first{};
    if (WebPGetInfo(bytes.data(), bytes.size(), nullptr, nullptr) == 0 || !container ||
        WebPDemuxGetFrame(container.get(), 1, &first) == 0) {
      throw SampleError("the WebP is damaged: its header or chunks are invalid");
    }
    const WebpFrame frame{{first.x_offset, first.y_offset, first.width, first.height},
                          {first.fragment.bytes, first.fragment.size}};
    WebPDemuxReleaseIterator(&first);
    const Size canvas(static_cast<int>(WebPDemuxGetI(container.get(), WEBP_FF_CANVAS_HEIGHT)),
                      static_cast<int>(WebPDemuxGetI(container.get(), WEBP_FF_CANVAS_WIDTH)));
    const int orientation = stated_orientation(webp_chunk(container.get(), "EXIF"),
                                               webp_chunk(container.get(), "XMP "));
    return ImageHeader{"WEBP", canvas, orientation, frame};
  }

  void decode(const ImageFile& /*file*/, const ImageHeader& header,
              ImageView image) const override {
    const auto& frame = std::any_cast<const WebpFrame&>(header.state);
    for (int y = 0; frame.place != Rect::of(image.size) && y < image.size.height; ++y) {
      std::fill_n(image.row(y), image.size.width, 0);
    }
    const ImageView target = image.crop(frame.place);  // libwebp has checked that it fits
    const std::size_t pixels = (target.size.height - 1) * target.stride + target.size.width;
    if (WebPDecodeRGBAInto(frame.bytes.data(), frame.bytes.size(),
                           reinterpret_cast<std::uint8_t*>(target.data), pixels * sizeof(Pixel),
                           static_cast<int>(target.stride * sizeof(Pixel))) == nullptr) {
      throw SampleError("the WebP is damaged: its pixels do not decompress");
    }
  }

  /// libwebp stops at the region's last row, and converts no more than the region.
  std::optional<ImageView> decode_region(const ImageHeader& header, Rect region,
                                         ImageBuffer& buffer,
                                         std::vector<std::uint8_t>& /*scratch*/) const override {
    const auto& frame = std::any_cast<const WebpFrame&>(header.state);
    WebPDecoderConfig config;
    if (frame.place != Rect::of(header.size) || WebPInitDecoderConfig(&config) == 0) return {};
    // Chroma is halved and smoothed, so a crop starts at even coordinates and its edges differ.
    constexpr int kMargin = 2;
    const int left = std::max(region.x - kMargin, 0) & ~1;
    const int top = std::max(region.y - kMargin, 0) & ~1;
    const ImageView part =
        buffer.reshape({std::min(region.y + region.height + kMargin, header.size.height) - top,
                        std::min(region.x + region.width + kMargin, header.size.width) - left});
    config.options.use_cropping = 1;
    config.options.crop_left = left;
    config.options.crop_top = top;
    config.options.crop_width = part.size.width;
    config.options.crop_height = part.size.height;
    config.output.colorspace = MODE_RGBA;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = {reinterpret_cast<std::uint8_t*>(part.data),
                            static_cast<int>(part.stride * sizeof(Pixel)),
                            part.size.area() * sizeof(Pixel)};
    if (WebPDecode(frame.bytes.data(), frame.bytes.size(), &config) != VP8_STATUS_OK) return {};
    return part.crop({region.x - left, region.y - top, region.width, region.height});
  }
};

}  // namespace

const Codec& webp_decoder() {
  static const auto* decoder = new WebpDecoder;  // never destroyed: threads may outlive main
  return *decoder;
}

}  // namespace pinfeed::detail
