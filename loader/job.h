#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/stopwatch.h"
#include "decoders/jpeg/device/device_decoder.h"
#include "loader/arena.h"
#include "loader/order/order.h"
#include "pinfeed/circular_buffer.h"
#include "plan/plan.h"
#include "render/device/device_finisher.h"
#include "render/device/view_packer.h"

namespace pinfeed::detail {

/// All that is known of one sample besides its payload.
struct Record {
  std::size_t index = 0;
  std::vector<Value> columns;  ///< as Recipe::columns
  std::vector<Size> sizes;     ///< for each view
  Rect crop;
  Finish finish;  ///< of the mixed view
  std::exception_ptr error;
  /// The bad samples that gave way to this one, in turn.
  std::vector<BadSample> replaced;
  std::vector<std::string> warnings;

  /// If the device decodes it; and if not, why (see LoaderStats::host_reasons).
  std::optional<PackedScan> scan;
  std::string_view host_reason;
  /// Where each view is in the slot: its plan if there is a scan, else its pixels, if they are
  /// there.
  std::vector<PackedView> views;
  /// Its room for pixels, once taken. A replacement inherits it.
  std::optional<std::size_t> pixel_room;

  std::uint32_t read_thread = 0;
  std::uint32_t decode_thread = 0;
  Instant read_at;
  Instant decode_at;
  double read_s = 0;
  double blocked_s = 0;  ///< the part of read_s that was off the CPU
  double decode_s = 0;
  double augment_s = 0;
};

/// A batch on its way through the ring. Its slot's metadata owns it.
struct Job {
  Job(Span positions, WriteLease slot, const Budget& budget)
      : span(std::move(positions)),
        lease(std::move(slot)),
        arena(budget, span.size),
        unwritten(span.size),
        records(span.size),
        view_lists(budget.views),
        host_views(budget.views),
        arrived(span.size) {}

  /// Draws a sample's plans, one for each view, and notes in its record what they come to.
  void plan(const Recipe& recipe, std::size_t sample, Size image, std::span<FullPlan> plans);

  /// For the last writer: appends the work lists, and returns how much of the slot is used.
  /// `decoder` is null if there are no scans. A failure becomes the batch's error.
  std::size_t seal(const DeviceDecoder* decoder) noexcept;

  const Span span;
  /// Every writer uses it; the one that takes `unwritten` to 0 seals and commits it.
  WriteLease lease;
  Arena arena;
  std::atomic<std::size_t> unwritten;
  /// Each belongs to its sample's writer, then to the last writer, and then to the submit thread.
  std::vector<Record> records;
  /// From seal().
  DecodeLists decode_lists;
  std::vector<ViewLists> view_lists;

  struct HostView {
    Size size;
    Tensor tensor;
    std::optional<Tensor> levels;  ///< of every sample, if the view is mixed
  };
  std::mutex mutex;
  /// Under mutex until the commit. Where views are finished on the host, the first writer makes
  /// each at its own sample's size.
  std::vector<std::optional<HostView>> host_views;
  /// Where the host mixes: for each sample, how many of its two images are in `levels`. The thread
  /// that brings the second writes the sample.
  std::vector<std::atomic<int>> arrived;
};

}  // namespace pinfeed::detail
