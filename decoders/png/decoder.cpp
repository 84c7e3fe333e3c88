#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <new>

#include "core/text.h"
#include "core/warnings.h"
#include "decoders/codecs.h"
#include "decoders/png/chunks.h"
#include "decoders/png/plain.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// Puts libpng's rows in their places. Alpha is dropped, and 16-bit samples give their high byte
/// unless they are gray and `clips`.
class PngCanvas {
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

  bool is_full() const { return written_ == image_.size.area(); }

  void write(const std::uint8_t* in, int row, int pass) {
    const int first = png_.interlaced ? PNG_PASS_START_COL(pass) : 0;
    const std::size_t stride = png_.interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
    const std::size_t count = (image_.size.width + stride - 1 - first) / stride;
    Pixel* out = image_.row(png_.interlaced ? PNG_ROW_FROM_PASS_ROW(row, pass) : row) + first;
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
    written_ += count;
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
  int least_ = 65535;  // of 16-bit samples, until they are known to differ in 8 bits too
  int most_ = 0;
  std::array<Pixel, 256> colors_ = png_.colors();
  std::size_t step_ = 0;
  std::size_t written_ = 0;
};

/// libpng's push reader, which gives every whole row of a stream that ends early.
class PngStream {
 public:
  explicit PngStream(PngCanvas& canvas)
      : png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, &fail,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_crc_action(png_, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_set_chunk_malloc_max(png_, 0);  // versions 1.6.32 to 1.6.38 apply it to data chunks too
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_option(png_, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);  // some writers understate it
    png_set_progressive_read_fn(png_, &canvas, &start, &take_row, nullptr);
  }
  PngStream(const PngStream&) = delete;
  PngStream& operator=(const PngStream&) = delete;
  ~PngStream() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// False after an error, which jumps over frames that own nothing.
  bool push(Bytes bytes) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_process_data(png_, info_, const_cast<std::uint8_t*>(bytes.data()), bytes.size());
    return true;
  }
  /// As a data chunk, with a checksum that is not looked at. libpng 1.6.32 refuses one that is
  /// larger than the image could need, so a long piece goes as several.
  bool push_data(Bytes piece, std::size_t most) {
    for (std::size_t size = 0; !piece.empty(); piece = piece.subspan(size)) {
      size = std::min(piece.size(), most);
      std::array<std::uint8_t, 8> head{0, 0, 0, 0, 'I', 'D', 'A', 'T'};
      png_save_uint_32(head.data(), size);
      if (!push(head) || !push(piece.first(size)) || !push(Bytes(head).first(4))) return false;
    }
    return true;
  }

  const char* message() const { return message_.data(); }

 private:
  static void fail(png_structp png, png_const_charp message) {
    auto& kept = static_cast<PngStream*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(png, 1);
  }
  static void start(png_structp png, png_infop /*info*/) {
    png_set_packing(png);
    png_start_read_image(png);
  }
  static void take_row(png_structp png, png_bytep bytes, png_uint_32 row, int pass) {
    auto* canvas = static_cast<PngCanvas*>(png_get_progressive_ptr(png));
    if (bytes != nullptr && !canvas->is_full()) canvas->write(bytes, static_cast<int>(row), pass);
  }

  std::array<char, 200> message_{};
  png_structp png_;
  png_infop info_;
};

/// All that libpng is told of the file: a header, and then the data. Palette indices pass as gray
/// levels.
std::array<std::uint8_t, 33> png_preamble(const PngChunks& png) {
  std::array<std::uint8_t, 33> bytes{};
  std::memcpy(bytes.data(), "\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 16);
  png_save_uint_32(&bytes[16], png.size.width);
  png_save_uint_32(&bytes[20], png.size.height);
  bytes[24] = png.depth;
  bytes[25] = png.color_type == PNG_COLOR_TYPE_PALETTE ? PNG_COLOR_TYPE_GRAY : png.color_type;
  bytes[28] = png.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE;
  return bytes;
}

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
    PngStream stream(canvas);
    if (!stream.push(png_preamble(png))) {
      throw SampleError(text("the PNG is unreadable: ", stream.message()));
    }
    const std::size_t most = std::min<std::size_t>(png.size.area() / 8 + png.size.height, 1 << 20);
    const bool failed =
        !std::ranges::all_of(png.data, [&](Bytes piece) { return stream.push_data(piece, most); });
    if (canvas.is_full() || file.allow_truncated) return canvas.warn_if_blank();
    if (failed) throw SampleError(text("the PNG is damaged: ", stream.message()));
    throw SampleError(png.ends_in_data ? kTruncated
                                       : "the PNG is damaged: its pixels do not decompress");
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
