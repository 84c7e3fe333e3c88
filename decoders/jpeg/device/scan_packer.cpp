#include "decoders/jpeg/device/scan_packer.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "decoders/jpeg/scan/description.h"
#include "decoders/jpeg/scan/segments.h"

namespace pinfeed::detail {
namespace {

using namespace kernel;

/// Bit positions have 32 bits.
constexpr std::size_t kMaxGranules = std::size_t{1} << 24;

/// Hands out offsets that suit every load of a kernel, and keep threads off each other's cache
/// lines.
class Bump {
 public:
  explicit Bump(std::size_t start) : next_(start) {}
  uint take(std::size_t bytes) {
    return static_cast<uint>(std::exchange(next_, next_ + round_up<std::size_t>(bytes, 128)));
  }
  std::size_t end() const { return next_; }

 private:
  std::size_t next_;
};

}  // namespace

std::optional<Room> ScanPacker::measure(Bytes file, const JpegHeader& header, Rect region) {
  image_ = {};
  size_ = header.size;
  if (!describe_scan(header, region, image_)) return {};
  const std::size_t mcus =
      image_.mcus_across *
      divide_up<std::size_t>(header.size.height, std::size_t{8} * image_.component[0].v);
  const std::size_t interval = header.restart_interval == 0 ? mcus : header.restart_interval;
  image_.segment_blocks = interval * image_.mcu_blocks;
  // Segments past the window are checked, but left out.
  segments_ = divide_up(mcus, interval);
  coded_ = file.subspan(header.scan_offset);

  most_granules_ = coded_.size() / GRANULE_BYTES + segments_;
  most_stretches_ = most_granules_ / STRETCH_GRANULES + segments_;
  if (most_granules_ > kMaxGranules) return {};

  Room room;
  room.scratch_bytes = lay_out({});
  room.slot_bytes = slot_end_;
  room.assignments = 1 + divide_up(most_stretches_, kMinTile);
  for (const ScanComponent& component : image_.component) {
    room.assignments +=
        divide_up<std::size_t>(std::size_t{component.across} * component.down, IDCT_CHUNK);
  }
  return room;
}

/// Returns the end of its scratch.
std::size_t ScanPacker::lay_out(Place place) {
  Bump slot(place.slot);
  slot.take(sizeof image_);
  image_.stretch_table = segments_ > 1 ? slot.take(most_stretches_ * sizeof(Stretch)) : 0;
  image_.data = slot.take(most_granules_ * GRANULE_BYTES + kUnstuffOverrun);
  slot_end_ = slot.end();

  Bump scratch(place.scratch);
  image_.lookups = scratch.take(sizeof(ushort) * image_.pairs * LOOKUP_ENTRIES);
  image_.tiles = scratch.take(divide_up(most_stretches_, kMinTile) * sizeof(Tile));
  image_.index = scratch.take(image_.needed_blocks * sizeof(BlockEntry));
  image_.stretch_dc = scratch.take(most_stretches_ * sizeof(ulong));
  Bump planes = scratch;
  image_.marks = scratch.take(most_granules_ * GRANULE_BYTES);
  image_.stretch_states = scratch.take(most_stretches_ * sizeof(StretchState));
  image_.stretch_memos = scratch.take(most_stretches_ * 4 * sizeof(uint));
  for (ScanComponent& component : image_.component) {
    component.plane = planes.take(std::size_t{64} * component.across * component.down);
  }
  return std::max(scratch.end(), planes.end());
}

bool ScanPacker::copy_segments(std::span<std::byte> slot) {
  auto* data = reinterpret_cast<std::uint8_t*>(&slot[image_.data]);
  auto* table = reinterpret_cast<Stretch*>(&slot[image_.stretch_table]);
  const uint stretch_bits = uint{STRETCH_GRANULES} * GRANULE_BITS;
  ScanSegments segments(coded_);
  uint granule = 0;
  for (uint segment = 0; segment < segments_; ++segment) {
    std::uint8_t* to = data + std::size_t{granule} * GRANULE_BYTES;
    const std::size_t written = segments.copy_to(to);
    std::memset(to + written, 0, std::size_t{2} * GRANULE_BYTES);  // kernels read ahead
    if (!(segment + 1 < segments_ ? segments.pass_restart() : segments.pass_end())) return false;

    image_.bits = 8 * written + 1;  // see index.cl for the extra bit
    const uint stretches = divide_up(image_.bits, stretch_bits);
    for (uint i = 0; i < stretches && segments_ > 1; ++i) {
      table[image_.stretches + i] = {granule + i * STRETCH_GRANULES,
                                     std::min(stretch_bits, image_.bits - i * stretch_bits),
                                     segment, (i == 0 ? 1U : 0U) | (i + 1 == stretches ? 2U : 0U)};
    }
    if (segment * image_.segment_blocks < image_.needed_blocks) {
      image_.stretches += stretches;
      granule += divide_up<uint>(image_.bits, GRANULE_BITS);
    }
  }
  return true;
}

std::optional<PackedScan> ScanPacker::pack(std::span<std::byte> slot, Place place,
                                           std::size_t sample) {
  image_.sample = sample;
  lay_out(place);
  if (!copy_segments(slot)) return {};
  std::memcpy(&slot[place.slot], &image_, sizeof image_);
  PackedScan packed{place.slot, image_.stretches};
  for (std::size_t c = 0; c < 3; ++c) {
    packed.blocks[c] = std::size_t{image_.component[c].across} * image_.component[c].down;
  }
  packed.slow_to_settle = image_.pair_period > 3;  // luma blocks can be taken for each other
  return packed;
}

DeviceImage ScanPacker::planes() const { return planes_of(image_, size_, IMAGE_IN_SCRATCH, 1); }

}  // namespace pinfeed::detail
