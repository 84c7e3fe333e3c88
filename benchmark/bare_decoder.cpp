#include "benchmark/bare_decoder.h"

#include <array>

#include "pinfeed/error.h"

namespace pinfeed::bench {

BareDecoder::BareDecoder() {
  jpeg_.err = jpeg_std_error(&errors_);
  jpeg_create_decompress(&jpeg_);
  jpeg_.client_data = this;
  errors_.output_message = [](j_common_ptr /*jpeg*/) {};
  errors_.error_exit = [](j_common_ptr jpeg) {
    std::longjmp(static_cast<BareDecoder*>(jpeg->client_data)->on_error_, 1);
  };
}

BareDecoder::~BareDecoder() { jpeg_destroy_decompress(&jpeg_); }

Size BareDecoder::read_header(std::span<const std::uint8_t> bytes) {
  if (setjmp(on_error_) != 0) throw_last_error();
  jpeg_mem_src(&jpeg_, bytes.data(), bytes.size());
  jpeg_read_header(&jpeg_, TRUE);
  return {static_cast<int>(jpeg_.image_height), static_cast<int>(jpeg_.image_width)};
}

void BareDecoder::decode(Rect crop) {
  if (setjmp(on_error_) != 0) throw_last_error();
  jpeg_.out_color_space = jpeg_.num_components == 4 ? JCS_CMYK : JCS_EXT_RGBX;
  jpeg_start_decompress(&jpeg_);
  auto left = static_cast<JDIMENSION>(crop.x);
  auto width = static_cast<JDIMENSION>(crop.width);
  jpeg_crop_scanline(&jpeg_, &left, &width);  // widens the crop to start at an MCU
  jpeg_skip_scanlines(&jpeg_, static_cast<JDIMENSION>(crop.y));
  const ImageView image = pixels_.reshape({crop.height, static_cast<int>(width)});
  for (int y = 0; y < crop.height; ++y) {
    auto* row = reinterpret_cast<JSAMPROW>(image.row(y));
    jpeg_read_scanlines(&jpeg_, &row, 1);
  }
  jpeg_abort_decompress(&jpeg_);
}

void BareDecoder::throw_last_error() {
  std::array<char, JMSG_LENGTH_MAX> message{};
  errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
  jpeg_abort_decompress(&jpeg_);
  throw SampleError(message.data());
}

}  // namespace pinfeed::bench
