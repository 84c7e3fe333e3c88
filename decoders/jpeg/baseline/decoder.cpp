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
  // Each coefficient's offset in a BlockGroup, by zig-zag index.
  std::array<std::uint16_t, 128> places;
  std::array<std::array<BlockGroup, 2>, 3> groups;  // for each component and row of the MCU
  std::array<Plane, 3> planes;
  std::vector<std::uint32_t> samples;  // the memory of the planes
  std::vector<std::uint8_t> segment;
};
#endif

// The code below has no vectors. Highway compiles it for each instruction set because the newer
// ones have faster scalar shifts.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decoders/jpeg/baseline/decoder.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {

/// Reads the AC coefficients of block (x, y) of component `c`, or skips them if the block is
/// outside the window. It transforms the block's group once that is full, and returns false if a
/// value is then out of range.
HWY_INLINE bool read_block(BaselineDecoder::State& state, ScanReader& reader, std::size_t c,
                           unsigned x, unsigned y, std::int16_t dc) {
  const kernel::ScanComponent& window = state.image.component[c];
  const HuffmanTables& tables = state.tables[window.pair];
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

/// Reads the MCUs from `first` up to `end`, which lie in one restart segment, and keeps those from
/// `wanted` on. It starts at the seek point `point`, or at the start of `scan` if that is null.
/// Unless `made` is null, it writes each run's seek point there. Returns false if the scan is
/// damaged.
HWY_FLATTEN bool read_mcus(BaselineDecoder::State& state, Bytes scan,
                           const kernel::SeekPoint* point, unsigned first, unsigned wanted,
                           unsigned end, kernel::SeekPoint* made) {
  const kernel::ScanImage& image = state.image;
  const kernel::SeekPoint start = point != nullptr ? *point : kernel::SeekPoint{};
  ScanReader reader(scan.data() + start.bit / 8, scan.size() - start.bit / 8);
  reader.take(static_cast<int>(start.bit % 8));
  std::array<std::uint16_t, 3> dc{start.dc[0], start.dc[1], start.dc[2]};
  bool has_dc = point != nullptr;
  unsigned next_run = made != nullptr ? first : end;
  unsigned x = first % image.mcus_across;
  unsigned y = first / image.mcus_across;
  for (unsigned mcu = first; mcu < end; ++mcu) {
    const unsigned row = mcu < wanted ? 1U << 30 : y;  // no window reaches so far down
    for (std::size_t c = 0; c < image.components; ++c) {
      const unsigned wide = image.component[c].h - 1;  // h and v are 1 or 2
      const unsigned tall = image.component[c].v - 1;
      for (unsigned i = 0; i < 1U << (wide + tall); ++i) {
        if (!std::exchange(has_dc, false))
          dc[c] += reader.read_dc(state.tables[image.component[c].pair]);
        if (mcu == next_run) {
          *made++ = {static_cast<unsigned>(reader.bits_since(scan.data())), {dc[0], dc[1], dc[2]}};
          next_run += image.runs.mcus;
        }
        if (!read_block(state, reader, c, (x << wide) + (i & wide), (row << tall) + (i >> wide),
                        static_cast<std::int16_t>(dc[c])))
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

HWY_EXPORT(read_mcus);

namespace {

constexpr std::size_t kSegmentOverrun = std::max(kUnstuffOverrun, ScanReader::kMcuOverrun);

/// Reads a file's scan as far as the window's last block.
bool read_scan(BaselineDecoder::State& state, Bytes coded) {
  const kernel::ScanImage& image = state.image;
  state.segment.resize(std::max(state.segment.size(), coded.size() + kSegmentOverrun));
  const unsigned wanted = image.first_row * image.mcus_across;
  const unsigned end = image.needed_blocks / image.mcu_blocks;
  const unsigned interval = image.segment_blocks / image.mcu_blocks;
  ScanSegments segments(coded);
  for (unsigned first = 0;; first += interval) {
    const Bytes segment(state.segment.data(), segments.copy_to(state.segment.data()));
    const unsigned next = std::min(first + interval, end);
    if (next > wanted &&
        !HWY_DYNAMIC_DISPATCH(read_mcus)(state, segment, nullptr, first, wanted, next, nullptr))
      return false;
    if (next == end) return true;
    if (!segments.pass_restart()) return false;
  }
}

/// Reads only the runs of an indexed scan that touch the window.
bool read_runs(BaselineDecoder::State& state, Bytes body, kernel::Runs runs) {
  const kernel::ScanImage& image = state.image;
  const auto* points = reinterpret_cast<const kernel::SeekPoint*>(body.data());
  const Bytes scan = body.subspan(seek_point_bytes(image, runs));
  for (unsigned row = image.first_row; row < image.first_row + image.rows; ++row) {
    const unsigned left = row * image.mcus_across + image.first_column;
    for (unsigned mcu = left, end = 0; mcu < left + image.columns; mcu = end) {
      const unsigned run = run_with(runs, mcu);
      end = std::min(left + image.columns, round_up(mcu + 1, runs.segment_mcus));
      if (!HWY_DYNAMIC_DISPATCH(read_mcus)(state, scan, points + run, first_mcu_of(runs, run), mcu,
                                           end, nullptr))
        return false;
    }
  }
  return true;
}

/// Reads a file's whole scan, and writes its seek index and its unstuffed bytes to `body`.
bool read_and_index(BaselineDecoder::State& state, Bytes coded, std::vector<std::uint8_t>& body) {
  kernel::ScanImage& image = state.image;
  image.runs = choose_runs(image, coded.size());
  const std::size_t scan_start = seek_point_bytes(image, image.runs);
  body.assign(
      scan_start + scan_granules(image, coded.size()) * kernel::GRANULE_BYTES + kSegmentOverrun, 0);
  auto* points = reinterpret_cast<kernel::SeekPoint*>(body.data());

  ScanSegments segments(coded);
  std::size_t end = scan_start;
  for (unsigned first = 0; first < image.mcus; first += image.runs.segment_mcus) {
    const Bytes segment(&body[end], segments.copy_to(&body[end]));
    std::fill_n(&body[end + segment.size()], kUnstuffOverrun, 0);
    const unsigned next = std::min(first + image.runs.segment_mcus, image.mcus);
    const unsigned first_run = run_with(image.runs, first);
    if (!HWY_DYNAMIC_DISPATCH(read_mcus)(state, segment, nullptr, first, first, next,
                                         points + first_run) ||
        !(next < image.mcus ? segments.pass_restart() : segments.pass_end())) {
      return false;
    }
    for (unsigned run = first_run; run <= run_with(image.runs, next - 1); ++run)
      points[run].bit += 8 * (end - scan_start);
    end += segment_granules(segment.size()) * kernel::GRANULE_BYTES;
  }
  body.resize(end + kScanPadding);
  return true;
}

}  // namespace

BaselineDecoder::BaselineDecoder() = default;
BaselineDecoder::BaselineDecoder(BaselineDecoder&&) noexcept = default;
BaselineDecoder& BaselineDecoder::operator=(BaselineDecoder&&) noexcept = default;
BaselineDecoder::~BaselineDecoder() = default;

bool BaselineDecoder::prepare(const JpegHeader& header, Rect region) {
  if (!state_) state_ = std::make_unique<State>();
  State& state = *state_;
  kernel::ScanImage& image = state.image = {};
  if (!describe_scan(header, region, image)) return false;
  for (std::size_t pair = 0; pair < image.pairs; ++pair)
    state.tables[pair].build(&image.codes[2 * pair]);
  for (std::size_t k = 0; k < state.places.size(); ++k) {
    state.places[k] =
        (image.component[0].steps[std::min<std::size_t>(k, 63)] & 63) * BlockGroup::kBlocks;
  }
  state.samples.resize(std::max(state.samples.size(), place_planes(image) / sizeof(std::uint32_t)));
  state.planes = planes_in(image, state.samples.data());
  return true;
}

std::optional<ImageView> BaselineDecoder::finish(bool sound, Rect region, ImageBuffer& buffer) {
  if (!sound) {
    state_->groups = {};  // a failed decode may leave coefficients, and the next expects zeros
    return {};
  }
  const ImageView image = buffer.reshape(region.size());
  convert_planes(state_->image, state_->planes, region, image);
  return image;
}

std::optional<ImageView> BaselineDecoder::decode(Bytes file, const JpegHeader& header, Rect region,
                                                 ImageBuffer& buffer) {
  if (!prepare(header, region)) return {};
  return finish(read_scan(*state_, file.subspan(header.scan_offset)), region, buffer);
}

std::optional<ImageView> BaselineDecoder::decode_indexed(Bytes body, const IndexedScan& scan,
                                                         Rect region, ImageBuffer& buffer) {
  if (!prepare(scan.header, region)) return {};
  return finish(read_runs(*state_, body, runs_of(state_->image, scan.run_mcus)), region, buffer);
}

std::optional<ImageView> BaselineDecoder::decode_and_index(Bytes file, const JpegHeader& header,
                                                           Rect region, ImageBuffer& buffer,
                                                           IndexedBody& made) {
  const Bytes coded = file.subspan(header.scan_offset);
  if (!prepare(header, region) || !is_worth_indexing(state_->image, coded.size())) return {};
  const bool sound = read_and_index(*state_, coded, made.bytes);
  if (sound) made.scan = {header, state_->image.runs.mcus};
  return finish(sound, region, buffer);
}

}  // namespace pinfeed::detail
#endif
