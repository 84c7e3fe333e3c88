#include "decoders/jpeg/baseline/decoder.h"

#include "decoders/jpeg/baseline/scan_reader.h"
#include "decoders/jpeg/planes.h"
#include "decoders/jpeg/scan/description.h"
#include "decoders/jpeg/scan/segments.h"

#ifndef PINFEED_BASELINE_STATE  // Highway reads this file once for each instruction set
#define PINFEED_BASELINE_STATE
struct pinfeed::detail::BaselineDecoder::State {
  kernel::ScanImage image;
  std::array<HuffmanTables, kernel::MAX_TABLE_PAIRS> tables;
  std::array<std::uint16_t, 128> places;            // in a group, by zig-zag index
  std::array<std::array<BlockGroup, 2>, 3> groups;  // for each component and row of the MCU
  std::array<Plane, 3> planes;
  std::vector<std::uint32_t> samples;  // of the planes
  std::vector<std::uint8_t> segment;
};
#endif

// Only for the scalar shifts that come with newer instruction sets.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decoders/jpeg/baseline/decoder.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {

/// Reads the block at (x, y) of a component, and transforms its group once that is full.
HWY_INLINE bool read_block(BaselineDecoder::State& state, ScanReader& reader, std::size_t c,
                           unsigned x, unsigned y, std::int16_t& dc) {
  const kernel::ScanComponent& window = state.image.component[c];
  const HuffmanTables& tables = state.tables[window.pair];
  dc = static_cast<std::int16_t>(dc + reader.read_dc(tables));
  const std::size_t column = x - window.left;
  const std::size_t row = y - window.top;
  if (column >= window.across || row >= window.down) {
    reader.skip_ac(tables);
    return true;
  }
  BlockGroup& group = state.groups[c][y % 2];
  const std::size_t lane = column % BlockGroup::kBlocks;
  group.coefficients[lane] = dc;
  reader.read_ac(tables, state.places.data(), &group.coefficients[lane]);
  if (lane + 1 < BlockGroup::kBlocks && column + 1 < window.across) return true;
  Plane& plane = state.planes[c];
  return transform_group(group, plane, &plane.words[8 * row * plane.stride + 2 * (column - lane)]);
}

/// Reads the MCUs from `first` up to `end`, which are one restart segment of `size` bytes or its
/// start.
HWY_FLATTEN bool read_segment(BaselineDecoder::State& state, std::size_t size, unsigned first,
                              unsigned end) {
  const kernel::ScanImage& image = state.image;
  ScanReader reader(state.segment.data(), size);
  std::array<std::int16_t, 3> dc{};
  unsigned x = first % image.mcus_across;
  unsigned y = first / image.mcus_across;
  for (unsigned mcu = first; mcu < end; ++mcu) {
    for (std::size_t c = 0; c < image.components; ++c) {
      const unsigned wide = image.component[c].h - 1;  // h and v are 1 or 2
      const unsigned tall = image.component[c].v - 1;
      for (unsigned i = 0; i < 1U << (wide + tall); ++i) {
        if (!read_block(state, reader, c, (x << wide) + (i & wide), (y << tall) + (i >> wide),
                        dc[c]))
          return false;
      }
    }
    if (!reader.is_sound()) return false;
    if (++x == image.mcus_across) {
      x = 0;
      ++y;
    }
  }
  return true;
}

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {

HWY_EXPORT(read_segment);

namespace {

void prepare(BaselineDecoder::State& state, std::size_t coded_bytes) {
  const kernel::ScanImage& image = state.image;
  const auto grow = [](auto& vector, std::size_t size) {
    vector.resize(std::max(vector.size(), size));
  };
  grow(state.segment, coded_bytes + std::max(kUnstuffOverrun, ScanReader::kMcuOverrun));
  for (std::size_t pair = 0; pair < image.pairs; ++pair)
    state.tables[pair].build(&image.codes[2 * pair]);
  for (std::size_t k = 0; k < state.places.size(); ++k) {
    state.places[k] =
        (image.component[0].steps[std::min<std::size_t>(k, 63)] & 63) * BlockGroup::kBlocks;
  }
  grow(state.samples, place_planes(state.image) / sizeof(std::uint32_t));
  state.planes = planes_in(image, state.samples.data());
}

bool read_scan(BaselineDecoder::State& state, Bytes coded, unsigned restart_interval) {
  const kernel::ScanImage& image = state.image;
  const unsigned end = image.needed_blocks / image.mcu_blocks;
  unsigned start = end;  // the first MCU of the first row that is needed
  for (const kernel::ScanComponent& window : std::span(image.component, image.components)) {
    start = std::min(start, window.top / window.v * image.mcus_across);
  }
  const unsigned interval = restart_interval == 0 ? end : restart_interval;
  ScanSegments segments(coded);
  for (unsigned first = 0;; first += interval) {
    const std::size_t size = segments.copy_to(state.segment.data());
    const unsigned next = std::min(first + interval, end);
    if (next > start && !HWY_DYNAMIC_DISPATCH(read_segment)(state, size, first, next)) return false;
    if (next == end) return true;
    if (!segments.pass_restart()) return false;
  }
}

}  // namespace

BaselineDecoder::BaselineDecoder() = default;
BaselineDecoder::BaselineDecoder(BaselineDecoder&&) noexcept = default;
BaselineDecoder& BaselineDecoder::operator=(BaselineDecoder&&) noexcept = default;
BaselineDecoder::~BaselineDecoder() = default;

std::optional<ImageView> BaselineDecoder::decode(Bytes file, const JpegHeader& header, Rect region,
                                                 ImageBuffer& buffer) {
  if (!state_) state_ = std::make_unique<State>();
  State& state = *state_;
  state.image = {};
  if (!describe_scan(header, region, state.image)) return {};
  const Bytes coded = file.subspan(header.scan_offset);
  prepare(state, coded.size());
  if (!read_scan(state, coded, header.restart_interval)) {
    state.groups = {};  // they are otherwise left clear
    return {};
  }
  const ImageView image = buffer.reshape(region.size());
  convert_planes(state.image, state.planes, region, image);
  return image;
}

}  // namespace pinfeed::detail
#endif
