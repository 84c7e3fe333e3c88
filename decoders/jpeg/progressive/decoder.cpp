#include "decoders/jpeg/progressive/decoder.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "decoders/jpeg/scan/segments.h"

namespace pinfeed::detail {
namespace {

/// Larger values would not fit libjpeg's 16-bit coefficients.
constexpr int kMostCoefficientBits = 14;

template <class T>
void grow_to(std::vector<T>& vector, std::size_t size) {
  vector.resize(std::max(vector.size(), size));
}

}  // namespace

std::optional<ImageView> ProgressiveDecoder::decode(Bytes file, const JpegHeader& header,
                                                    Rect region, ImageBuffer& buffer) {
  kernel::ScanImage image{};
  if (!header.progressive || !describe_frame(header, region, image)) return {};
  grow_to(samples_, place_planes(image) / sizeof(std::uint32_t));
  if (!decode_planes(file, header, image, samples_.data())) return {};
  const ImageView pixels = buffer.reshape(region.size());
  convert_planes(image, planes_in(image, samples_.data()), region, pixels);
  return pixels;
}

bool ProgressiveDecoder::decode_planes(Bytes file, const JpegHeader& header,
                                       const kernel::ScanImage& image, std::uint32_t* memory) {
  if (!read_coefficients(file, header, image)) return false;
  const std::array<Plane, 3> planes = planes_in(image, memory);
  for (std::size_t c = 0; c < image.components; ++c) {
    if (!transform(coefficients_[c], planes[c])) return false;
  }
  return true;
}

bool ProgressiveDecoder::read_coefficients(Bytes file, JpegHeader header,
                                           const kernel::ScanImage& image) {
  // Every block takes a bit at least, so a short file is declined before memory is spent on it.
  if (image.needed_blocks / image.mcu_blocks / 8 > file.size()) return false;
  grow_to(segment_, file.size() + kScanOverrun);
  prepare(header, image);
  AfterScan next = AfterScan::scan;
  for (int scans = 0; next == AfterScan::scan && scans < kMaxScans; ++scans) {
    if (!describe(header, image)) return false;
    const std::optional<Bytes> rest =
        read_scan(file.subspan(header.scan_offset), header.restart_interval);
    if (!rest) return false;
    next = read_next_scan(file, file.size() - rest->size(), header);
  }
  // libjpeg smooths the blocks of a file whose scans leave bits out.
  return next == AfterScan::end &&
         std::ranges::all_of(std::span(known_down_to_).first(image.components),
                             [](const auto& bits) { return std::ranges::count(bits, 0) == 64; });
}

void ProgressiveDecoder::prepare(const JpegHeader& header, const kernel::ScanImage& image) {
  for (std::size_t c = 0; c < image.components; ++c) {
    const kernel::ScanComponent& window = image.component[c];
    Coefficients& coefficients = coefficients_[c];
    coefficients.window = &window;
    coefficients.blocks_across =
        divide_up<unsigned>(c == 0 ? header.size.width : image.chroma_width, 8);
    coefficients.nonzero.assign(
        std::size_t{coefficients.blocks_across} * (window.top + window.down), 0);
    grow_to(coefficients.blocks, std::size_t{window.across} * window.down);
    known_down_to_[c].fill(-1);
  }
}

bool ProgressiveDecoder::describe(const JpegHeader& header, const kernel::ScanImage& image) {
  const std::size_t count = header.scan_components;
  if (count == 0 || count > image.components || header.scan.size() != 2 * count + 3) return false;
  const Bytes band = header.scan.last(3);
  const int shift_before = band[2] >> 4;
  scan_.member_count = count;
  scan_.first = band[0];
  scan_.last = band[1];
  scan_.refines = shift_before != 0;
  scan_.shift = band[2] & 15;
  const bool is_ac = scan_.first != 0;
  if (is_ac ? count != 1 || scan_.first > scan_.last || scan_.last > 63 : scan_.last != 0)
    return false;
  if (scan_.shift >= kMostCoefficientBits || (scan_.refines && scan_.shift != shift_before - 1))
    return false;

  for (std::size_t i = 0, c = 0; i < count; ++i, ++c) {
    while (c < image.components && header.frame[3 * c] != header.scan[2 * i]) ++c;
    if (c == image.components) return false;
    for (int k = scan_.first; k <= scan_.last; ++k) {
      if (std::exchange(known_down_to_[c][k], scan_.shift) != (scan_.refines ? shift_before : -1))
        return false;
    }
    ProgressiveScan::Member& member = scan_.members[i];
    member.coefficients = &coefficients_[c];
    // A component that is alone in its scan has one block in an MCU.
    member.across = count == 1 ? 1 : image.component[c].h;
    member.down = count == 1 ? 1 : image.component[c].v;
    scan_.mcus_across = count == 1 ? coefficients_[c].blocks_across : image.mcus_across;
    if (!is_ac && scan_.refines) continue;  // its bits are not coded
    const unsigned table = is_ac ? header.scan[2 * i + 1] & 15 : header.scan[2 * i + 1] >> 4;
    const int most_bits = scan_.refines ? 1 : kMostCoefficientBits - scan_.shift;
    if (table > 3 || !member.table.build(header.huffman[is_ac ? 1 : 0][table], is_ac, most_bits))
      return false;
  }
  return true;
}

std::optional<Bytes> ProgressiveDecoder::read_scan(Bytes coded, unsigned restart_interval) {
  unsigned end = 0;
  for (const auto& member : std::span(scan_.members).first(scan_.member_count)) {
    const kernel::ScanComponent& window = *member.coefficients->window;
    end = std::max(end, divide_up(window.top + window.down, member.down) * scan_.mcus_across);
  }
  const unsigned interval = restart_interval == 0 ? end : restart_interval;
  ScanSegments segments(coded);
  for (unsigned first = 0;; first += interval) {
    const Bytes segment(segment_.data(), segments.copy_to(segment_.data()));
    const unsigned next = std::min(first + interval, end);
    if (!read_progressive_segment(scan_, segment, first, next)) return {};
    if (next == end) return segments.rest();
    if (!segments.pass_restart()) return {};
  }
}

bool ProgressiveDecoder::transform(const Coefficients& coefficients, const Plane& plane) {
  const kernel::ScanComponent& window = *coefficients.window;
  const Coefficients::Block* block = coefficients.blocks.data();
  for (std::size_t row = 0; row < window.down; ++row) {
    const std::uint64_t* nonzero =
        &coefficients.nonzero[(window.top + row) * coefficients.blocks_across + window.left];
    for (std::size_t column = 0; column < window.across; ++column, ++block) {
      const std::size_t lane = column % BlockGroup::kBlocks;
      for (std::uint64_t left = nonzero[column] | 1; left != 0; left &= left - 1) {
        const int k = std::countr_zero(left);
        group_.coefficients[(window.steps[k] & 63) * BlockGroup::kBlocks + lane] = (*block)[k];
      }
      if (lane + 1 < BlockGroup::kBlocks && column + 1 < window.across) continue;
      if (!transform_group(group_, plane,
                           &plane.words[8 * row * plane.stride + 2 * (column - lane)]))
        return false;
    }
  }
  return true;
}

}  // namespace pinfeed::detail
