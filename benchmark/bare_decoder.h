#pragma once

#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <span>

// After <cstdio>, which it needs and does not include.
#include <jpeglib.h>

#include "pinfeed/image.h"

namespace pinfeed::bench {

/// The least that libjpeg-turbo must do for a crop. It shares no code with pinfeed's decoder,
/// whose yardstick it is. Both methods throw SampleError with libjpeg-turbo's message.
class BareDecoder {
 public:
  BareDecoder();
  BareDecoder(const BareDecoder&) = delete;
  BareDecoder& operator=(const BareDecoder&) = delete;
  ~BareDecoder();

  Size read_header(std::span<const std::uint8_t> bytes);
  /// Decodes this part of the image whose header was just read, and stops at its last row.
  void decode(Rect crop);

 private:
  [[noreturn]] void throw_last_error();

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
  ImageBuffer pixels_;
};

}  // namespace pinfeed::bench
