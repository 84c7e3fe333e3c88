#include "tests/support/jpeg.h"
#include "pinfeed/random.h"

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <random>

// It needs FILE and size_t to be declared first.
#include <jpeglib.h>

namespace pinfeed::test {
namespace {

void write_orientation(jpeg_compress_struct& info, int orientation) {
  // A big-endian TIFF header, and a directory whose one entry is tag 0x0112, a short.
  Bytes exif{'E', 'x', 'i', 'f', 0, 0,    'M', 'M', 0, 42, 0, 0,
             0,   8,   0,   1,   1, 0x12, 0,   3,   0, 0,  0, 1};
  exif.resize(32);
  exif[25] = static_cast<std::uint8_t>(orientation);
  jpeg_write_marker(&info, JPEG_APP0 + 1, exif.data(), exif.size());
}

void share_tables(jpeg_compress_struct& info, int pairs) {
  for (JHUFF_TBL** tables : {info.dc_huff_tbl_ptrs, info.ac_huff_tbl_ptrs}) {
    tables[2] = jpeg_alloc_huff_table(reinterpret_cast<j_common_ptr>(&info));
    *tables[2] = *tables[0];
  }
  for (int c = 0; c < info.num_components; ++c) {
    info.comp_info[c].dc_tbl_no = info.comp_info[c].ac_tbl_no = std::min(c, pairs - 1);
  }
}

std::uint8_t level_at(const JpegSpec& spec, int x, int y, int channel, std::mt19937_64& random) {
  if (spec.content == Content::noise) return static_cast<std::uint8_t>(random());
  const int base = static_cast<int>((spec.seed * 2654435761U >> 8 * channel) % 256);
  if (spec.content == Content::flat) return base;
  const int ramp = (base + x * (channel + 1) + y * (3 - channel)) % 510;
  return std::min(ramp, 510 - ramp);
}

void append_pixel(Picture& to, const Picture& from, int x, int y) {
  const std::uint8_t* pixel = &from.rgb.at(3 * (static_cast<std::size_t>(y) * from.size.width + x));
  for (int channel = 0; channel < 3; ++channel) to.rgb.push_back(pixel[channel]);
}

/// Every band's first bits, and then one more bit of each in turn.
std::vector<jpeg_scan_info> draw_scans(int components, std::uint64_t seed) {
  Random random{seed};
  std::vector<jpeg_scan_info> scans;
  if (random.chance(0.5)) {
    scans.push_back({components, {0, 1, 2, 3}, 0, 0, 0, random.between(0, 3)});
  } else {
    for (int c = 0; c < components; ++c) scans.push_back({1, {c}, 0, 0, 0, random.between(0, 3)});
  }
  for (int c = 0; c < components; ++c) {
    for (int first = 1; first < 64; first = scans.back().Se + 1) {
      const int last = std::min(first + random.between(0, 70), 63);
      scans.push_back({1, {c}, first, last, 0, random.between(0, 3)});
    }
  }
  for (std::size_t i = 0; i < scans.size(); ++i) {
    jpeg_scan_info finer = scans[i];
    finer.Ah = finer.Al--;
    if (finer.Ah > 0) scans.push_back(finer);
  }
  return scans;
}

}  // namespace

Bytes make_jpeg(const JpegSpec& spec) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr) {};  // it remarks on every 16-bit quantiser
  jpeg_create_compress(&info);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &data, &size);

  const bool inks = spec.space == Space::cmyk || spec.space == Space::ycck;
  info.image_width = spec.size.width;
  info.image_height = spec.size.height;
  info.input_components = inks ? 4 : 3;
  info.in_color_space = inks ? JCS_CMYK : JCS_RGB;
  jpeg_set_defaults(&info);
  constexpr J_COLOR_SPACE spaces[] = {JCS_YCbCr, JCS_RGB, JCS_GRAYSCALE, JCS_CMYK, JCS_YCCK};
  jpeg_set_colorspace(&info, spaces[static_cast<int>(spec.space)]);
  info.comp_info[0].h_samp_factor = spec.across;
  info.comp_info[0].v_samp_factor = spec.down;
  for (int c = 1; c < 3 && spec.space == Space::ycbcr; ++c) {
    info.comp_info[c].h_samp_factor = spec.chroma_across;
    info.comp_info[c].v_samp_factor = spec.chroma_down;
  }
  jpeg_set_quality(&info, spec.quality, FALSE);
  info.optimize_coding = spec.optimize ? TRUE : FALSE;
  if (spec.table_pairs != 2) share_tables(info, spec.table_pairs);
  info.restart_interval = spec.restart;
  if (spec.progressive) jpeg_simple_progression(&info);
  const std::vector<jpeg_scan_info> script = draw_scans(info.num_components, spec.seed);
  if (spec.progressive && spec.random_scans) {
    info.scan_info = script.data();
    info.num_scans = static_cast<int>(script.size());
  }

  jpeg_start_compress(&info, TRUE);
  if (spec.orientation != 1) write_orientation(info, spec.orientation);
  std::mt19937_64 random(spec.seed);
  Bytes row(static_cast<std::size_t>(spec.size.width) * info.input_components);
  while (info.next_scanline < info.image_height) {
    for (int i = 0; i < static_cast<int>(row.size()); ++i) {
      row[i] = level_at(spec, i / info.input_components, static_cast<int>(info.next_scanline),
                        i % info.input_components, random);
    }
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&info, &rows, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);

  Bytes jpeg(data, data + size);
  std::free(data);
  return jpeg;
}

Picture reference_decode(const Bytes& jpeg) {
  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, jpeg.data(), jpeg.size());
  jpeg_read_header(&info, TRUE);
  info.out_color_space = JCS_RGB;
  jpeg_start_decompress(&info);

  const Size size(static_cast<int>(info.output_height), static_cast<int>(info.output_width));
  Picture picture{size, Bytes(3 * size.area())};
  while (info.output_scanline < info.output_height) {
    JSAMPROW row = &picture.rgb[std::size_t{3} * info.output_scanline * info.output_width];
    jpeg_read_scanlines(&info, &row, 1);
  }
  jpeg_destroy_decompress(&info);
  return picture;
}

Picture Picture::crop(Rect region) const {
  Picture part{region.size(), {}};
  for (int y = region.y; y < region.y + region.height; ++y) {
    for (int x = region.x; x < region.x + region.width; ++x) append_pixel(part, *this, x, y);
  }
  return part;
}

Picture Picture::upright(int orientation) const {
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture turned{transposed ? Size(size.width, size.height) : size, {}};
  for (int row = 0; row < turned.size.height; ++row) {
    for (int column = 0; column < turned.size.width; ++column) {
      const int x = transposed ? row : column;
      const int y = transposed ? column : row;
      append_pixel(turned, *this, from_right ? size.width - 1 - x : x,
                   from_bottom ? size.height - 1 - y : y);
    }
  }
  return turned;
}

}  // namespace pinfeed::test
