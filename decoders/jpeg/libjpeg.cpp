#include "decoders/jpeg/libjpeg.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
// jpeglib.h needs the headers above.
#include <jpeglib.h>
// jerror.h numbers its messages by the version that jpeglib.h states, so it must come second.
#include <jerror.h>
#include <bit>
#include <numeric>
#include <vector>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// libjpeg's state for one file. It is never reused, because it would lend the last file's tables
/// to a file that lacks its own.
struct Decompressor {
  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{};
  std::jmp_buf escape{};
  std::array<char, JMSG_LENGTH_MAX> message{};
  bool met_the_end = false;
  bool wanted_more = false;      // whether it needed more data after the end of the file
  unsigned components_seen = 0;  // a bit for each component that some scan has held

  Decompressor() {
    info.err = jpeg_std_error(&errors);
    info.client_data = this;
    errors.emit_message = [](j_common_ptr common, int) {  // warnings are not errors, as in Pillow
      Decompressor& self = of(common);
      const int code = common->err->msg_code;
      self.met_the_end |= code == JWRN_JPEG_EOF;
      self.wanted_more |= self.met_the_end && (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC);
    };
    errors.error_exit = [](j_common_ptr common) {
      Decompressor& self = of(common);
      common->err->format_message(common, self.message.data());
      std::longjmp(self.escape, 1);
    };
    // In a damaged file libjpeg may find scans that has_too_many_scans did not.
    progress.progress_monitor = [](j_common_ptr common) {
      Decompressor& self = of(common);
      for (int i = 0; i < self.info.comps_in_scan; ++i) {
        self.components_seen |= 1U << self.info.cur_comp_info[i]->component_index;
      }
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

/// How many columns to decode on each side of a crop, because those near the edge differ from a
/// whole decode. Smooth upsampling looks one chroma sample to each side and needs three to run at
/// all, and progressive block smoothing looks two blocks.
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

Bytes standard_code(bool is_ac, bool for_chroma) {
  static const auto kTables = [] {
    jpeg_error_mgr errors{};
    jpeg_compress_struct info{};
    info.err = jpeg_std_error(&errors);
    jpeg_create_compress(&info);
    info.in_color_space = JCS_RGB;
    info.input_components = 3;
    jpeg_set_defaults(&info);
    std::array<std::vector<std::uint8_t>, 4> tables;
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const JHUFF_TBL& table = *(i < 2 ? info.dc_huff_tbl_ptrs : info.ac_huff_tbl_ptrs)[i % 2];
      tables[i].assign(table.bits + 1, table.bits + 17);
      const int symbols = std::accumulate(tables[i].begin(), tables[i].end(), 0);
      tables[i].insert(tables[i].end(), table.huffval, table.huffval + symbols);
    }
    jpeg_destroy_compress(&info);
    return tables;
  }();
  return kTables[(is_ac ? 2 : 0) + (for_chroma ? 1 : 0)];
}

bool has_every_block(Bytes file) {
  // The last code, or the stuffing after it, may itself end in a zero byte or two.
  const std::size_t size = std::min(as_chars(file).find_last_not_of('\0') + 3, file.size());
  Decompressor jpeg;
  jpeg_decompress_struct& info = jpeg.info;
  try {
    jpeg.run([&] {
      jpeg_create_decompress(&info);
      info.progress = &jpeg.progress;
      jpeg_mem_src(&info, file.data(), size);
      jpeg_read_header(&info, TRUE);
      jpeg_read_coefficients(&info);
    });
  } catch (const SampleError&) {
    return false;
  }
  // An arithmetic decoder makes up missing bytes and gives no warning.
  if (jpeg.wanted_more || info.arith_code != 0) return false;
  if (info.progressive_mode == 0) return std::popcount(jpeg.components_seen) == info.num_components;
  return std::ranges::all_of(std::span(info.coef_bits, info.num_components), [](const auto& bits) {
    return std::ranges::count(bits, 0) == DCTSIZE2;  // each coefficient is known to its last bit
  });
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
