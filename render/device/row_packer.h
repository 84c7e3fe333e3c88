#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "decoders/jpeg/device/scan_packer.h"
#include "render/device/arena.h"
#include "render/device/budget.h"
#include "render/device/view_passes.h"

namespace pinfeed::detail {

/// Writes a batch's rows into its slot, each in the form that leaves the most to the device:
///  1. a baseline JPEG's scan, or the rows that it needs of an image in the cache;
///  2. the needed region, as the host decoded it: a progressive JPEG's planes, or RGBX pixels;
///  3. pixels that the host has brought to each view's size;
///  4. if even those find no room, the finished levels, which are kept outside the slot.
/// Threads write different rows at once, and each touches only its row's part of the members.
class RowPacker {
 public:
  RowPacker(const BatchSpec& spec, const Budget& budget, std::span<std::byte> slot,
            std::size_t rows);

  std::uint8_t* lend(std::size_t size);
  std::optional<std::size_t> stow(std::span<const std::byte> bytes);
  WrittenRow write(const RowInput& input);
  /// The offset in the slot of a row's RowFinish for one view.
  std::size_t finish_of(std::size_t view, std::size_t row) const {
    return (view * scans.size() + row) * budget_.finish_bytes;
  }
  /// Where the rows end in the slot.
  std::size_t end() { return arena_.end(); }

  struct ViewRows {
    std::vector<PackedView> passes;
    /// Finished pixels of each row that found no room in the slot.
    std::vector<std::vector<Pixel>> spilled;
  };
  std::vector<std::optional<PackedScan>> scans;  ///< for each row
  std::vector<Gather> gathers;                   ///< for each row
  std::vector<ViewRows> views;

 private:
  /// Every view's passes, from one input.
  struct Lowered {
    std::vector<ViewPasses> views;
    Rect region;
    Room room;
    bool fits = true;  ///< whether every view fits the work area
  };

  std::optional<Lowered> lower(const RowInput& input, std::optional<Orientation> planes) const;
  void pack(const Lowered& lowered, std::size_t offset, const kernel::DeviceImage& image,
            std::size_t row);
  /// Reserves room for a decoded region, if that leaves the unwritten rows their usual share of the
  /// slot.
  std::optional<Place> place_region(const Lowered& lowered, std::size_t bytes);

  WrittenRow write_image(const RowInput& input);
  /// Packs the row as a scan. Returns nothing on success, or else why the host must decode the row.
  std::optional<HostReason> try_scan(const RowInput& input);
  bool try_kept_planes(const RowInput& input);
  bool try_planes(const RowInput& input);
  bool try_region(const RowInput& input);
  void write_resized(const RowInput& input, std::size_t view);
  void write_finish(const RowInput& input, std::size_t view);

  const BatchSpec& spec_;
  const Budget& budget_;
  std::span<std::byte> slot_;
  Arena arena_;
  std::atomic<std::size_t> unwritten_;
};

}  // namespace pinfeed::detail
