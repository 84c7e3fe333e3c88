#include "decoders/png/stream.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <new>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// libpng's push reader, which gives every whole row of a stream that ends early.
class PngStream {
 public:
  PngStream(const PngChunks& chunks, PngRowSink& sink)
      : chunks_(chunks),
        sink_(sink),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, &fail,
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
    png_set_progressive_read_fn(png_, this, &start, &take_row, nullptr);
  }
  PngStream(const PngStream&) = delete;
  PngStream& operator=(const PngStream&) = delete;
  ~PngStream() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// Returns false after an error. libpng reports that by longjmp, so the callbacks must own
  /// nothing.
  bool push(Bytes bytes) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_process_data(png_, info_, const_cast<std::uint8_t*>(bytes.data()), bytes.size());
    return true;
  }
  /// Pushes `piece` as data chunks of at most `most` bytes, whose checksums are not looked at.
  /// libpng 1.6.32 refuses a chunk that is larger than the image could need.
  bool push_data(Bytes piece, std::size_t most) {
    for (std::size_t size = 0; !piece.empty(); piece = piece.subspan(size)) {
      size = std::min(piece.size(), most);
      std::array<std::uint8_t, 8> head{0, 0, 0, 0, 'I', 'D', 'A', 'T'};
      png_save_uint_32(head.data(), size);
      if (!push(head) || !push(piece.first(size)) || !push(Bytes(head).first(4))) return false;
    }
    return true;
  }

  bool is_full() const { return written_ == chunks_.size.area(); }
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
    auto* stream = static_cast<PngStream*>(png_get_progressive_ptr(png));
    if (bytes != nullptr && !stream->is_full()) stream->pass_on(bytes, static_cast<int>(row), pass);
  }
  void pass_on(const std::uint8_t* samples, int row, int pass) {
    const bool interlaced = chunks_.interlaced;
    const int x = interlaced ? PNG_PASS_START_COL(pass) : 0;
    const int y = interlaced ? PNG_ROW_FROM_PASS_ROW(row, pass) : row;
    const std::size_t stride = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
    const std::size_t count = (chunks_.size.width + stride - 1 - x) / stride;
    sink_.write({samples, x, y, stride, count});
    written_ += count;
  }

  const PngChunks& chunks_;
  PngRowSink& sink_;
  std::size_t written_ = 0;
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

}  // namespace

void stream_png_rows(const PngChunks& png, bool allow_truncated, PngRowSink& sink) {
  PngStream stream(png, sink);
  if (!stream.push(png_preamble(png))) {
    throw SampleError(text("the PNG is unreadable: ", stream.message()));
  }
  const std::size_t most = std::min<std::size_t>(png.size.area() / 8 + png.size.height, 1 << 20);
  const bool failed =
      !std::ranges::all_of(png.data, [&](Bytes piece) { return stream.push_data(piece, most); });
  if (stream.is_full() || allow_truncated) return;
  if (failed) throw SampleError(text("the PNG is damaged: ", stream.message()));
  throw SampleError(png.ends_in_data ? kTruncated
                                     : "the PNG is damaged: its pixels do not decompress");
}

}  // namespace pinfeed::detail
