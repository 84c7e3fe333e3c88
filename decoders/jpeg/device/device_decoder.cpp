#include "decoders/jpeg/device/device_decoder.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"

namespace pinfeed::detail {
namespace {

constexpr const char* kDecoderSource =
#include "jpeg_decoder.inc"
    ;

/// The largest work-group size that all the kernels which take tiles accept.
std::size_t common_tile(const std::shared_ptr<const BuiltProgram>& program) {
  std::size_t tile = kernel::MAX_TILE;
  for (const char* name : {"find_stuffing", "unstuff", "mark_blocks", "index_blocks", "seek_blocks",
                           "make_seek_points"}) {
    tile = Kernel(program, name, tile).group_size();
  }
  return tile;
}

}  // namespace

DeviceDecoder::DeviceDecoder(const Device& device, Tuning tuning, BufferPool& pool)
    : program_(build_program(device, kDecoderSource)),
      tile_(common_tile(program_)),
      find_stuffing_(program_, "find_stuffing", tile_),
      unstuff_(program_, "unstuff", tile_),
      make_lookups_(program_, "make_lookups"),
      mark_blocks_(program_, "mark_blocks", tile_),
      correct_marks_(program_, "mark_blocks", tile_),
      index_blocks_(program_, "index_blocks", tile_),
      join_tiles_(program_, "join_tiles", 32),
      seek_blocks_(program_, "seek_blocks", std::min<std::size_t>(tile_, 128)),
      make_seek_points_(program_, "make_seek_points", tile_),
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

DecodeLists DeviceDecoder::write_lists(std::span<const PackedScan* const> scans,
                                       ListWriter& writer) const {
  const auto add_groups = [&](const Kernel& kernel, const auto& items_of) {
    for (const PackedScan* scan : scans) {
      for (std::size_t group = 0; group * kernel.group_size() < items_of(*scan); ++group) {
        writer.add(scan->image, group);
      }
    }
  };
  DecodeLists lists;
  for (const PackedScan* scan : scans) writer.add(scan->image, 0);
  lists.images = writer.take();
  for (const PackedScan* scan : scans) {
    if (scan->stretches != 0) writer.add(scan->image, divide_up(scan->stretches, tile_));
  }
  lists.files = writer.take();
  add_groups(unstuff_, [](const PackedScan& scan) { return scan.is_stuffed ? scan.stretches : 0; });
  lists.stuffed_tiles = writer.take();
  for (const bool slow : {true, false}) {  // the longest jobs first
    add_groups(mark_blocks_, [&](const PackedScan& scan) {
      return scan.slow_to_sync == slow ? scan.stretches : 0;
    });
  }
  lists.tiles = writer.take();
  add_groups(seek_blocks_, [](const PackedScan& scan) { return scan.runs_to_read; });
  lists.runs_to_read = writer.take();
  add_groups(make_seek_points_, [](const PackedScan& scan) { return scan.points_to_make; });
  lists.points_to_make = writer.take();

  for (const PackedScan* scan : scans) {
    for (std::size_t c = 0; c < scan->blocks.size(); ++c) {
      for (std::size_t chunk = 0; chunk * kernel::IDCT_CHUNK < scan->blocks[c]; ++chunk) {
        writer.add(scan->image, chunk << 2 | c);
      }
    }
  }
  lists.chunks = writer.take();
  return lists;
}

void DeviceDecoder::launch(const Device& queue, const Memory& slot, Memory& scratch,
                           const DecodeLists& lists, const StageEnded& stage_ended) {
  const Written out{scratch};
  const auto run = [&](Kernel& kernel, WorkList list, const auto&... more) {
    if (list.count != 0)
      kernel.launch(queue, Work::groups(list.count), slot, out, list.offset, more...);
  };
  const int tile_shift = std::countr_zero(tile_);
  run(find_stuffing_, lists.stuffed_tiles);
  run(unstuff_, lists.stuffed_tiles);
  make_lookups_.launch(queue, {kernel::LOOKUP_SECTION, lists.images.count}, slot, out,
                       lists.images.offset);
  run(mark_blocks_, lists.tiles, false);
  run(correct_marks_, lists.tiles, true);
  stage_ended(DeviceStage::huffman);
  run(index_blocks_, lists.tiles);
  if (const WorkList files = lists.files; files.count != 0) {
    join_tiles_.launch(queue, {files.count}, slot, out, files.offset, files.count);
  }
  run(make_seek_points_, lists.points_to_make, tile_shift);
  run(seek_blocks_, lists.runs_to_read);
  stage_ended(DeviceStage::index);
  run(decode_blocks_, lists.chunks, tile_shift);
  stage_ended(DeviceStage::idct);
}

}  // namespace pinfeed::detail
