#include "decoders/jpeg/device/device_decoder.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"

namespace pinfeed::detail {
namespace {

constexpr const char* kDecoderSource =
#include "jpeg_decoder.inc"
    ;

std::size_t common_tile(const std::shared_ptr<const BuiltProgram>& program) {
  return std::min(Kernel(program, "mark_blocks", kernel::MAX_TILE).group_size(),
                  Kernel(program, "index_blocks", kernel::MAX_TILE).group_size());
}

}  // namespace

DeviceDecoder::DeviceDecoder(const Device& device, Tuning tuning, BufferPool& pool)
    : program_(build_program(device, kDecoderSource)),
      tile_(common_tile(program_)),
      make_lookups_(program_, "make_lookups"),
      mark_blocks_(program_, "mark_blocks", tile_),
      mend_marks_(program_, "mark_blocks", tile_),
      index_blocks_(program_, "index_blocks", tile_),
      join_tiles_(program_, "join_tiles", 32),
      decode_blocks_(program_, "decode_blocks", kernel::IDCT_CHUNK) {
  make_lookups_.enable_tuning(tuning, pool);
  decode_blocks_.enable_tuning(tuning, pool);
}

bool DeviceDecoder::fits(const Device& device) {
  constexpr std::size_t kLocalBytes = 32 << 10;  // what OpenCL's full profile promises
  return device.backend().local_memory_bytes() >= kLocalBytes &&
         common_tile(build_program(device, kDecoderSource)) >= kMinTile;
}

bool DeviceDecoder::is_flagged(const std::byte* statuses, std::size_t sample) {
  const kernel::ScanStatus status = reinterpret_cast<const kernel::ScanStatus*>(statuses)[sample];
  return status.bad_scan != 0 || status.out_of_range != 0;
}

DecodeLists DeviceDecoder::write_lists(std::span<const PackedScan> scans,
                                       ListWriter& writer) const {
  DecodeLists lists;
  for (const PackedScan& scan : scans) writer.add(scan.image, divide_up(scan.stretches, tile_));
  lists.images = writer.take();
  for (const bool slow : {true, false}) {  // the longest jobs first
    for (const PackedScan& scan : scans) {
      for (std::size_t tile = 0; scan.slow_to_settle == slow && tile * tile_ < scan.stretches;
           ++tile)
        writer.add(scan.image, tile);
    }
  }
  lists.tiles = writer.take();
  for (const PackedScan& scan : scans) {
    for (std::size_t c = 0; c < scan.blocks.size(); ++c) {
      for (std::size_t chunk = 0; chunk * kernel::IDCT_CHUNK < scan.blocks[c]; ++chunk) {
        writer.add(scan.image, chunk << 2 | c);
      }
    }
  }
  lists.chunks = writer.take();
  return lists;
}

void DeviceDecoder::launch(const Device& queue, const Memory& slot, Memory& scratch,
                           const DecodeLists& lists, const StageEnded& stage_ended) {
  const auto& [images, tiles, chunks] = lists;
  const Written out{scratch};
  make_lookups_.launch(queue, {kernel::LOOKUP_SECTION, images.count}, slot, out, images.offset);
  mark_blocks_.launch(queue, Work::groups(tiles.count), slot, out, tiles.offset, false);
  mend_marks_.launch(queue, Work::groups(tiles.count), slot, out, tiles.offset, true);
  stage_ended(DeviceStage::huffman);
  index_blocks_.launch(queue, Work::groups(tiles.count), slot, out, tiles.offset);
  join_tiles_.launch(queue, {images.count}, slot, out, images.offset, images.count);
  stage_ended(DeviceStage::index);
  decode_blocks_.launch(queue, Work::groups(chunks.count), slot, out, chunks.offset,
                        std::countr_zero(tile_));
  stage_ended(DeviceStage::idct);
}

}  // namespace pinfeed::detail
