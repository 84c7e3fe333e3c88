// Feeds libFuzzer's bytes to everything that reads a JPEG on the host without libjpeg. Run it with
// scripts/fuzz.sh.
//
// Links: decoders/jpeg/header.cpp decoders/orientation.cpp decoders/jpeg/scan/description.cpp
// Links: decoders/jpeg/device/scan_packer.cpp decoders/jpeg/header_writer.cpp
// Links: decoders/jpeg/scan/unstuff.cpp -lhwy
#include <cstdlib>
#include <memory>

#include "decoders/jpeg/device/scan_packer.h"
#include "decoders/jpeg/header.h"
#include "decoders/orientation.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

/// Kernels trust these numbers, and no sanitizer sees a kernel.
void check_packed(const std::byte* slot, Room room, const PackedScan& packed) {
  using namespace kernel;
  const auto& image = *reinterpret_cast<const ScanImage*>(slot + packed.image);
  require(image.stretches > 0);
  std::size_t granules = 0;
  if (packed.is_stuffed) {
    require(image.stuffed + image.stuffed_bytes <= room.slot_bytes);
    granules = image.stuffed_bytes / GRANULE_BYTES + 1;
  } else {
    const auto* table = reinterpret_cast<const Stretch*>(slot + image.stretch_table);
    const Stretch last = table[image.stretches - 1];
    granules = last.granule + (last.bits + GRANULE_BITS - 1) / GRANULE_BITS;
    require(packed.gather[0].offset + packed.gather[0].bytes <= room.slot_bytes);
    require(packed.gather[0].bytes >= (granules + 1) * GRANULE_BYTES);
  }
  require(image.data + (granules + 1) * GRANULE_BYTES <= room.scratch_bytes);  // they read ahead
  require(image.marks + granules * GRANULE_BYTES <= room.scratch_bytes);
  require(image.index + image.needed_blocks * sizeof(BlockEntry) <= room.scratch_bytes);
  std::size_t assignments = 1 + (packed.stretches + kMinTile - 1) / kMinTile;
  for (std::size_t c = 0; c < image.components; ++c) {
    require(image.component[c].plane + 64 * packed.blocks[c] <= room.scratch_bytes);
    assignments += (packed.blocks[c] + IDCT_CHUNK - 1) / IDCT_CHUNK;
  }
  require(assignments <= room.assignments);
}

void pack_region(Bytes file, const JpegHeader& header, Rect region) {
  // An arena refuses what is larger than its slot or than kernels can address.
  constexpr std::size_t kLargestSlot = 16 << 20;
  const std::optional<Room> room = ScanPacker({}).measure(file, header, region, nullptr);
  if (!room || room->slot_bytes > kLargestSlot || room->scratch_bytes > UINT32_MAX) return;
  // Exactly the room that was asked for, so that AddressSanitizer sees one byte too many.
  const std::unique_ptr<std::byte[]> slot(new std::byte[room->slot_bytes]);
  ScanPacker packer({slot.get(), room->slot_bytes});
  packer.measure(file, header, region, nullptr);
  const std::optional<PackedScan> packed = packer.pack({}, 0);
  if (!packed) return;
  // The markers in a stuffed scan are for the device to check.
  require(packed->is_stuffed || !lacks_end_marker(file, header));
  check_packed(slot.get(), *room, *packed);
}

void read_everything(Bytes file) {
  exif_orientation(file);
  xmp_orientation(file);
  if (!is_jpeg(file)) return;
  const JpegHeader header = read_jpeg_header(file);
  require(header.scan_offset <= file.size());
  lacks_end_marker(file, header);
  pack_region(file, header, Rect::of(header.size));
  const int x = header.size.width * file.back() / 256;
  const int y = header.size.height * file[file.size() / 2] / 256;
  pack_region(file, header, {x, y, 1, 1});
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    pinfeed::detail::read_everything({data, size});
  } catch (const pinfeed::SampleError&) {  // the right answer to most inputs
  }
  return 0;
}
