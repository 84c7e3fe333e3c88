#include "decoders/jpeg_host.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
// jpeglib.h needs the headers above.
#include <jpeglib.h>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// One for each file: a reused decompressor would lend the last file's tables to a file without.
struct Decompressor {
  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{};
  std::jmp_buf escape{};
  std::array<char, JMSG_LENGTH_MAX> message{};

  Decompressor() {
    info.err = jpeg_std_error(&errors);
    info.client_data = this;
    errors.emit_message = [](j_common_ptr, int) {};  // warnings are not errors, as in Pillow
    errors.error_exit = [](j_common_ptr common) {
      Decompressor& self = of(common);
      common->err->format_message(common, self.message.data());
      std::longjmp(self.escape, 1);
    };
    // In a damaged file libjpeg may find scans that has_too_many_scans did not.
    progress.progress_monitor = [](j_common_ptr common) {
      Decompressor& self = of(common);
      if (self.info.input_scan_number <= kMaxScans) return;
      std::snprintf(self.message.data(), self.message.size(), "more than %d scans", kMaxScans);
      std::longjmp(self.escape, 1);
    };
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&info); }

  static Decompressor& of(j_common_ptr common) {
    return *static_cast<Decompressor*>(common->client_data);
  }

  /// Runs calls into libjpeg. An error jumps over `calls`, which must own nothing.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(escape) != 0) throw SampleError(text("the JPEG is unreadable: ", message.data()));
    calls();
  }
};

/// Columns near a crop's edge differ from a whole decode: smooth upsampling looks one chroma sample
/// to each side and needs three to run at all, and progressive block smoothing looks two blocks.
int margin(const jpeg_decompress_struct& info) {
  if (info.progressive_mode != 0) return 3 * DCTSIZE * info.max_h_samp_factor;
  return info.max_h_samp_factor == 1 ? 0 : 2 * info.max_h_samp_factor;
}

/// Pillow takes every four-channel JPEG to be inverted, as Adobe writes them.
void convert_inverted_cmyk(ImageView image) {
  for (int y = 0; y < image.size.height; ++y) {
    for (Pixel& pixel : std::span(image.row(y), image.size.width)) {
      const Pixel light = pixel >> 24;
      Pixel rgb = 0;
      for (int shift = 0; shift < 24; shift += 8) {
        const Pixel ink = (255 - (pixel >> shift & 255)) * light + 128;
        rgb |= (light - (((ink >> 8) + ink) >> 8)) << shift;
      }
      pixel = rgb;
    }
  }
}

}  // namespace

std::string libjpeg_version() {
  constexpr int kNumber = LIBJPEG_TURBO_VERSION_NUMBER;
  return text(kNumber / 1000000, ".", kNumber / 1000 % 1000, ".", kNumber % 1000);
}

ImageView decode_jpeg(Bytes file, const JpegHeader& header, Rect region, ImageBuffer& buffer) {
  if (has_too_many_scans(file, header)) {
    throw SampleError(text("the JPEG has more than ", kMaxScans, " scans"));
  }
  Decompressor jpeg;
  jpeg_decompress_struct& info = jpeg.info;
  jpeg.run([&] {
    jpeg_create_decompress(&info);
    info.progress = &jpeg.progress;
    jpeg_mem_src(&info, file.data(), file.size());
    jpeg_read_header(&info, TRUE);
    info.out_color_space = info.num_components == 4 ? JCS_CMYK : JCS_EXT_RGBX;
  });
  if (Size(static_cast<int>(info.image_height), static_cast<int>(info.image_width)) !=
      header.size) {
    throw SampleError("the JPEG's header gives two sizes");
  }

  JDIMENSION left = std::max(region.x - margin(info), 0);
  JDIMENSION width = std::min(region.x + region.width + margin(info), header.size.width) - left;
  jpeg.run([&] {
    jpeg_start_decompress(&info);
    jpeg_crop_scanline(&info, &left, &width);  // widens it to the left, to a whole MCU
    if (region.y > 0) jpeg_skip_scanlines(&info, region.y);
  });

  const ImageView rows = buffer.reshape({region.height, static_cast<int>(width)});
  jpeg.run([&] {
    std::array<JSAMPROW, 32> targets{};
    for (int y = 0; y < region.height;) {
      const int count = std::min<int>(targets.size(), region.height - y);
      for (int i = 0; i < count; ++i) targets[i] = reinterpret_cast<JSAMPROW>(rows.row(y + i));
      y += static_cast<int>(jpeg_read_scanlines(&info, targets.data(), count));
    }
  });

  const ImageView image =
      rows.crop({region.x - static_cast<int>(left), 0, region.width, region.height});
  if (info.out_color_space == JCS_CMYK) convert_inverted_cmyk(image);
  return image;
}

}  // namespace pinfeed::detail
