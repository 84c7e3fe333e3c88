#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include "loader/order.h"
#include "pinfeed/circular_buffer.h"

namespace pinfeed::detail {

/// All that is known of one sample besides its pixels.
struct Record {
  std::size_t index = 0;
  std::vector<Value> columns;  ///< as Recipe::columns
  std::vector<Size> sizes;     ///< for each view
  Rect crop;
  std::exception_ptr error;
  double read_s = 0;
  double decode_s = 0;
  double augment_s = 0;
};

/// A batch on its way through the ring. Its slot's metadata owns it.
struct Job {
  Job(const Span& positions, WriteLease slot, std::size_t views)
      : span(positions),
        lease(std::move(slot)),
        unwritten(span.size),
        records(span.size),
        host_views(views) {}

  const Span span;
  /// Every writer uses it; the one that takes `unwritten` to 0 commits it.
  WriteLease lease;
  std::atomic<std::size_t> unwritten;
  /// Each belongs to its sample's writer until the commit, and then to the submit thread.
  std::vector<Record> records;

  struct HostView {
    Size size;
    Tensor tensor;
  };
  std::mutex mutex;
  /// Under mutex until the commit. Where views are finished on the host, the first writer makes
  /// each at its own sample's size.
  std::vector<std::optional<HostView>> host_views;
};

}  // namespace pinfeed::detail
