#include "decoders/jpeg/device/scan_packer.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "decoders/jpeg/header_writer.h"
#include "decoders/jpeg/scan/description.h"
#include "decoders/jpeg/scan/indexed_scan.h"
#include "decoders/jpeg/scan/segments.h"

namespace pinfeed::detail {
namespace {

using namespace kernel;

constexpr std::size_t kStretchBytes = std::size_t{STRETCH_GRANULES} * GRANULE_BYTES;

/// Hands out offsets that suit every load of a kernel, and keep threads off each other's cache
/// lines.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::size_t start) : next_(start) {}
  uint take(std::size_t bytes) {
    return static_cast<uint>(std::exchange(next_, next_ + round_up<std::size_t>(bytes, 128)));
  }
  std::size_t end() const { return next_; }

 private:
  std::size_t next_;
};

}  // namespace

std::optional<Room> ScanPacker::measure(Bytes file, const JpegHeader& header, Rect region,
                                        ScanKeeper* keeper) {
  image_ = {};
  size_ = header.size;
  if (!describe_scan(header, region, image_)) return {};
  coded_ = file.subspan(header.scan_offset);
  const std::size_t granules = scan_granules(image_, coded_.size());
  if (granules > kMostScanGranules) return {};
  stays_stuffed_ = segment_count(image_) == 1 && as_chars(coded_).ends_with("\xff\xd9");
  // A stuffed scan can start in the middle of a granule.
  most_stretches_ = (granules + 1) / STRETCH_GRANULES + segment_count(image_);
  if (keeper != nullptr && is_worth_indexing(image_, coded_.size()))
    reserve_in_cache(header, *keeper);
  return lay_out({});
}

std::optional<Room> ScanPacker::measure(const KeptImage& kept, const JpegHeader& header,
                                        Rect region) {
  image_ = {};
  size_ = header.size;
  if (!describe_scan(header, region, image_)) return {};
  image_.from_cache = 1;
  const Runs runs = image_.runs = runs_of(image_, kept.layout.run_mcus);
  const uint restarts =
      segment_count(image_) > 1 ? divide_up(image_.columns, runs.segment_mcus) : 0;
  image_.runs_in_row = 1 + divide_up(image_.columns - 1, runs.mcus) + restarts;
  choose_parts(kept);
  return lay_out({});
}

std::size_t ScanPacker::data_bytes() const {
  return scan_granules(image_, coded_.size()) * GRANULE_BYTES + kScanPadding;
}

void ScanPacker::reserve_in_cache(const JpegHeader& header, ScanKeeper& keeper) {
  image_.runs = choose_runs(image_, coded_.size());
  const std::vector<std::uint8_t> tables = write_jpeg_header(header);
  const KeptLayout layout{KeptForm::scan,  size_.height, size_.width, header.orientation, 0,
                          image_.runs.mcus};
  in_cache_ =
      keeper.reserve({layout, tables, {seek_point_bytes(image_, image_.runs) + data_bytes()}});
  if (in_cache_) image_.needed_blocks = image_.mcus * image_.mcu_blocks;
}

void ScanPacker::choose_parts(const KeptImage& kept) {
  const Runs runs = image_.runs;
  const std::size_t scan_start = seek_point_bytes(image_, runs);
  // Four points fill whole granules.
  image_.first_run =
      run_with(runs, image_.first_row * image_.mcus_across + image_.first_column) / 4 * 4;
  const uint end_run = run_with(runs, image_.needed_blocks / image_.mcu_blocks - 1) + 1;
  std::size_t end = kept.body.size - scan_start;
  // The device's own memory is fast enough to give the whole scan.
  if (const auto* points = reinterpret_cast<const SeekPoint*>(kept.body.host)) {
    image_.first_granule = points[image_.first_run].bit / GRANULE_BITS;
    if (first_mcu_of(runs, end_run) < image_.mcus) {
      end = (points[end_run].bit / GRANULE_BITS + std::size_t{1}) * GRANULE_BYTES + kScanPadding;
    }
  }
  const std::size_t begin = std::size_t{image_.first_granule} * GRANULE_BYTES;
  BodyParts& parts = parts_.emplace(kept.body, slot_);
  points_in_parts_ = parts.add(
      image_.first_run * sizeof(SeekPoint),
      round_up<std::size_t>((end_run - image_.first_run) * sizeof(SeekPoint), GRANULE_BYTES));
  data_in_parts_ = parts.add(scan_start + begin, end - begin);
}

Room ScanPacker::lay_out(Place place) {
  Room room = parts_ ? parts_->room() : Room{};
  BumpAllocator slot(place.slot + room.slot_bytes);
  BumpAllocator scratch(place.scratch + room.scratch_bytes);
  slot.take(sizeof image_);
  if (parts_) {
    image_.seek_points = place.scratch + points_in_parts_;
    image_.data = place.scratch + data_in_parts_;
    room.assignments +=
        divide_up<std::size_t>(std::size_t{image_.rows} * image_.runs_in_row, kMinTile);
  } else {
    if (!stays_stuffed_) image_.stretch_table = slot.take(most_stretches_ * sizeof(Stretch));
    if (!stays_stuffed_ || !offset_in(slot_, coded_.data()))
      copy_ = slot.take(data_bytes() + kUnstuffOverrun);
    const std::size_t points = in_cache_ ? seek_point_bytes(image_, image_.runs) : 0;
    image_.seek_points = scratch.take(points + data_bytes());
    image_.data = image_.seek_points + points;
    image_.length = scratch.take(sizeof(uint));
    room.assignments += 2 + 2 * divide_up(most_stretches_, kMinTile) +
                        divide_up(points / sizeof(SeekPoint), kMinTile) +
                        2 * Move::assignments(points + data_bytes());
  }

  image_.lookups = scratch.take(sizeof(ushort) * image_.pairs * LOOKUP_ENTRIES);
  image_.tiles = scratch.take(divide_up(most_stretches_, kMinTile) * sizeof(Tile));
  image_.index = scratch.take(image_.needed_blocks * sizeof(BlockEntry));
  image_.stretch_dc = scratch.take(most_stretches_ * sizeof(ulong));
  BumpAllocator planes = scratch;
  image_.marks = scratch.take(most_stretches_ * kStretchBytes);
  image_.stretch_states = scratch.take(most_stretches_ * sizeof(StretchState));
  image_.stretch_memos = scratch.take(most_stretches_ * 4 * sizeof(uint));
  for (ScanComponent& component : image_.component) {
    const std::size_t blocks = std::size_t{component.across} * component.down;
    component.plane = planes.take(64 * blocks);
    room.assignments += divide_up<std::size_t>(blocks, IDCT_CHUNK);
  }
  return {slot.end() - place.slot, std::max(scratch.end(), planes.end()) - place.scratch,
          room.assignments + 1};
}

std::optional<std::size_t> ScanPacker::copy_segments() {
  auto* data = reinterpret_cast<std::uint8_t*>(&slot_[copy_]);
  auto* table = reinterpret_cast<Stretch*>(&slot_[image_.stretch_table]);
  const uint stretch_bits = 8 * kStretchBytes;
  const std::size_t count = segment_count(image_);
  ScanSegments segments(coded_);
  uint granule = 0;
  for (uint segment = 0; segment < count; ++segment) {
    std::uint8_t* to = data + std::size_t{granule} * GRANULE_BYTES;
    const std::size_t written = segments.copy_to(to);
    std::memset(to + written, 0, GRANULE_BYTES + kScanPadding);
    if (!(segment + 1 < count ? segments.pass_restart() : segments.pass_end())) return {};
    // Segments past the window are checked, but left out.
    if (segment * image_.segment_blocks >= image_.needed_blocks) continue;

    const uint bits = 8 * written + 1;  // see index.cl for the extra bit
    const uint stretches = divide_up(bits, stretch_bits);
    for (uint i = 0; i < stretches; ++i) {
      table[image_.stretches++] = {
          granule + i * STRETCH_GRANULES, std::min(stretch_bits, bits - i * stretch_bits), segment,
          (i == 0 ? uint{STARTS_SEGMENT} : 0U) | (i + 1 == stretches ? uint{ENDS_SEGMENT} : 0U)};
    }
    granule += segment_granules(written);
  }
  return granule;
}

std::optional<PackedScan> ScanPacker::pack(Place place, std::size_t sample) {
  image_.sample = sample;
  lay_out(place);
  PackedScan packed{place.slot + (parts_ ? parts_->room().slot_bytes : 0)};
  if (parts_) {
    packed.gather = parts_->pack(place);
    packed.runs_to_read = std::size_t{image_.rows} * image_.runs_in_row;
  } else if (stays_stuffed_) {
    const std::optional<std::size_t> in_place = offset_in(slot_, coded_.data());
    if (!in_place) std::memcpy(&slot_[copy_], coded_.data(), coded_.size());
    image_.stuffed = in_place.value_or(copy_);
    image_.stuffed_bytes = coded_.size();
    image_.stretches = most_stretches_;
    packed.is_stuffed = true;
  } else {
    const std::optional<std::size_t> granules = copy_segments();
    if (!granules) return {};
    packed.gather[0] = {nullptr, copy_, image_.data, *granules * GRANULE_BYTES + kScanPadding};
  }
  if (in_cache_) {
    packed.points_to_make = run_with(image_.runs, image_.mcus - 1) + 1;
    packed.to_cache = {in_cache_->memory, in_cache_->offset, image_.seek_points, in_cache_->size};
    if (in_cache_->memory == nullptr)
      packed.to_cache_on_host = const_cast<std::uint8_t*>(in_cache_->host);
  }
  // The slot is not in the CPU's cache, so the codes that are not used are left out.
  std::memcpy(&slot_[packed.image], &image_,
              offsetof(ScanImage, codes) + 2 * sizeof(HuffmanCode) * image_.pairs);

  packed.stretches = image_.stretches;
  for (std::size_t c = 0; c < 3; ++c) {
    packed.blocks[c] = std::size_t{image_.component[c].across} * image_.component[c].down;
  }
  packed.slow_to_sync = image_.pair_period > 3;  // luma blocks can be taken for each other
  return packed;
}

DeviceImage ScanPacker::planes() const { return planes_of(image_, size_, IMAGE_IN_SCRATCH, 1); }

}  // namespace pinfeed::detail
