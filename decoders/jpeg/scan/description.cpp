#include "decoders/jpeg/scan/description.h"

#include <algorithm>
#include <array>
#include <climits>
#include <tuple>

#include "core/arithmetic.h"

namespace pinfeed::detail {
namespace {

using kernel::HuffmanCode;
using kernel::ScanComponent;
using kernel::ScanImage;

constexpr int kLibjpegMaxSide = 65500;
constexpr unsigned kMaxMcuBlocks = 10;

/// The position in a block of each coefficient: back and forth along the diagonals.
constexpr std::array<std::uint8_t, 64> kZigZag = [] {
  std::array<std::uint8_t, 64> order{};
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 == 1 ? i : diagonal - i;
      if (row < 8 && diagonal - row < 8)
        order[next++] = static_cast<std::uint8_t>(8 * row + diagonal - row);
    }
  }
  return order;
}();

bool describe_steps(Bytes table, ScanComponent& component) {
  if (table.empty()) return false;
  for (std::size_t k = 0; k < 64; ++k) {
    const unsigned step = table.size() == 64 ? table[k] : table[2 * k] << 8 | table[2 * k + 1];
    component.steps[k] = step << 8 | kZigZag[k];
  }
  return true;
}

/// Whether three components are Y, Cb and Cr. This is libjpeg's guess, from the markers and failing
/// those from the components' names.
bool is_ycbcr(const JpegHeader& header) {
  if (header.has_jfif) return true;
  if (header.adobe_transform) return *header.adobe_transform != 0;
  return header.frame[0] != 'R' || header.frame[3] != 'G' || header.frame[6] != 'B';
}

/// Reads each component's line of the frame header.
bool describe_components(const JpegHeader& header, ScanImage& image) {
  for (std::size_t c = 0; c < image.components; ++c) {
    const Bytes in_frame = header.frame.subspan(3 * c, 3);
    ScanComponent& component = image.component[c];
    component.h = in_frame[1] >> 4;
    component.v = in_frame[1] & 15;
    const unsigned most = image.components == 1 ? 4 : 2;
    if (component.h < 1 || component.h > most || component.v < 1 || component.v > most)
      return false;
    if (image.components == 1)
      component.h = component.v = 1;  // a lone component is not interleaved
    for (std::size_t earlier = 0; earlier < c; ++earlier) {
      if (header.frame[3 * earlier] == in_frame[0]) return false;
    }
    if (in_frame[2] > 3 || !describe_steps(header.quantizers[in_frame[2]], component)) return false;
    component.first_block = image.mcu_blocks;
    image.mcu_blocks += component.h * component.v;
  }
  return image.mcu_blocks <= kMaxMcuBlocks;
}

/// Reads each component's line of a baseline scan's header.
bool describe_tables(const JpegHeader& header, ScanImage& image) {
  std::array<std::uint8_t, kernel::MAX_TABLE_PAIRS> selectors{};
  for (std::size_t c = 0; c < image.components; ++c) {
    const Bytes in_scan = header.scan.subspan(2 * c, 2);
    ScanComponent& component = image.component[c];
    const unsigned dc = in_scan[1] >> 4;
    const unsigned ac = in_scan[1] & 15;
    if (in_scan[0] != header.frame[3 * c] || dc > 3 || ac > 3) return false;

    const std::span known = std::span(selectors).first(image.pairs);
    component.pair = std::ranges::find(known, in_scan[1]) - known.begin();
    if (component.pair == image.pairs) {
      HuffmanCode* codes = &image.codes[std::size_t{2} * image.pairs];
      selectors[image.pairs++] = in_scan[1];
      if (!describe_code(header.huffman[0][dc], false, codes[0]) ||
          !describe_code(header.huffman[1][ac], true, codes[1])) {
        return false;
      }
    }
    for (unsigned i = 0; i < component.h * component.v; ++i) {
      image.block_component |= c << 2 * (component.first_block + i);
      image.block_pair |= component.pair << 2 * (component.first_block + i);
    }
  }
  // A decoder that starts in mid-scan tells blocks apart only by their tables, so it knows its
  // place in the MCU only up to the period with which the tables repeat. If its state held more, it
  // might never agree with its neighbour's.
  image.pair_period = image.pairs == 1 ? 1 : image.mcu_blocks;
  const unsigned interval = header.restart_interval;
  image.segment_blocks = (interval == 0 ? image.mcus : interval) * image.mcu_blocks;
  return true;
}

bool describe_chroma(Size size, ScanImage& image) {
  if (image.components == 1) return true;
  const auto& [luma, blue, red] = image.component;
  if (blue.h != red.h || blue.v != red.v || blue.h > luma.h || blue.v > luma.v) return false;
  image.shift_x = luma.h - blue.h;
  image.shift_y = luma.v - blue.v;
  image.chroma_width = (size.width + image.shift_x) >> image.shift_x;
  image.chroma_height = (size.height + image.shift_y) >> image.shift_y;
  image.smooth = image.chroma_width > 2;  // libjpeg's rule; it applies only with shift_x
  return true;
}

/// Finds the blocks of each component that `region` needs. Kernels read pixels in aligned fours,
/// and read subsampled chroma one sample further each way.
void describe_windows(Size size, Rect region, ScanImage& image) {
  const ScanComponent& luma = image.component[0];
  image.mcus_across = divide_up<unsigned>(size.width, 8 * luma.h);
  image.mcus = image.mcus_across * divide_up<unsigned>(size.height, 8 * luma.v);
  image.first_column = image.first_row = UINT_MAX;
  unsigned last_column = 0;
  unsigned last_row = 0;
  for (std::size_t c = 0; c < image.components; ++c) {
    const auto blocks = [](int first, int last, int shift, int length) {
      first = std::max((first >> shift) - shift, 0);
      last = std::min((last >> shift) + shift, (length - 1) >> shift);
      return std::pair(first / 8, last / 8 - first / 8 + 1);
    };
    ScanComponent& component = image.component[c];
    std::tie(component.left, component.across) =
        blocks(region.x & ~3, (region.x + region.width - 1) | 3,
               c == 0 ? 0 : static_cast<int>(image.shift_x), size.width);
    std::tie(component.top, component.down) =
        blocks(region.y, region.y + region.height - 1, c == 0 ? 0 : static_cast<int>(image.shift_y),
               size.height);
    image.first_column = std::min(image.first_column, component.left / component.h);
    image.first_row = std::min(image.first_row, component.top / component.v);
    last_column = std::max(last_column, (component.left + component.across - 1) / component.h);
    last_row = std::max(last_row, (component.top + component.down - 1) / component.v);
  }
  image.columns = last_column + 1 - image.first_column;
  image.rows = last_row + 1 - image.first_row;
  image.needed_blocks = (last_row * image.mcus_across + last_column + 1) * image.mcu_blocks;
}

}  // namespace

bool describe_code(Bytes table, bool is_ac, HuffmanCode& code) {
  if (table.empty()) return false;
  const Bytes symbols = table.subspan(16);
  if (!is_ac && std::ranges::any_of(symbols, [](std::uint8_t size) { return size > 15; })) {
    return false;
  }
  int next_code = 0;
  int next_symbol = 0;
  for (int length = 1; length <= 16; ++length) {
    code.offset[length - 1] = next_symbol - next_code;
    next_code += table[length - 1];
    next_symbol += table[length - 1];
    if (next_code >= 1 << length) return false;  // too many, or one of all ones
    code.limit[length - 1] = next_code << (16 - length);
    next_code *= 2;
  }
  std::ranges::copy(symbols, code.symbols);
  return true;
}

bool describe_scan(const JpegHeader& header, Rect region, ScanImage& image) {
  constexpr std::array<std::uint8_t, 3> kAllCoefficientsAtOnce{0, 63, 0};
  return header.has_one_scan() && header.scan.size() == header.frame.size() / 3 * 2 + 3 &&
         std::ranges::equal(header.scan.last(3), kAllCoefficientsAtOnce) &&
         describe_frame(header, region, image) && describe_tables(header, image);
}

bool describe_frame(const JpegHeader& header, Rect region, ScanImage& image) {
  const std::size_t components = header.components;
  if (!header.plain || (components != 1 && components != 3) ||
      std::max(header.size.height, header.size.width) > kLibjpegMaxSide ||
      (components == 3 && !is_ycbcr(header))) {
    return false;
  }
  image.components = components;
  if (!describe_components(header, image) || !describe_chroma(header.size, image)) return false;
  describe_windows(header.size, region, image);
  return true;
}

kernel::Runs runs_of(const ScanImage& image, unsigned mcus) {
  const unsigned segment_mcus = image.segment_blocks / image.mcu_blocks;
  return {mcus, segment_mcus, divide_up(segment_mcus, mcus)};
}

kernel::Runs choose_runs(const ScanImage& image, std::size_t bytes) {
  // Shorter runs waste less decoding, and give a device more work-items. At this length the index
  // adds at most 7.5% to the scan.
  constexpr std::size_t kRunBytes = 160;
  const std::size_t mcus = divide_up(kRunBytes * image.mcus, bytes + 1);
  return runs_of(image, std::min<std::size_t>(mcus, image.mcus));
}

std::size_t seek_point_bytes(const ScanImage& image, kernel::Runs runs) {
  const std::size_t points = run_with(runs, image.mcus - 1) + 1;
  return round_up<std::size_t>(points * sizeof(kernel::SeekPoint), kernel::GRANULE_BYTES);
}

kernel::DeviceImage planes_of(const ScanImage& image, Size size, unsigned buffer,
                              unsigned group_blocks) {
  kernel::DeviceImage planes{buffer,           size.width,   size.height,
                             image.components, {},           image.shift_x,
                             image.shift_y,    image.smooth, 0};
  for (std::size_t c = 0; c < image.components; ++c) {
    const ScanComponent& window = image.component[c];
    planes.window[c] = {window.plane, 8 * round_up(window.across, group_blocks),
                        static_cast<int>(8 * window.left), static_cast<int>(8 * window.top)};
  }
  return planes;
}

}  // namespace pinfeed::detail
