#pragma once

#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "loader/order/order.h"
#include "loader/recipe/recipe.h"
#include "loader/stats/trace_file.h"

namespace pinfeed::detail {

struct QueuedBatch;

/// Collects a trace from the times that the statistics take anyway, a batch at a time: decoder
/// threads never call it. Safe on any thread.
class Tracer {
 public:
  explicit Tracer(const Recipe& recipe) : recipe_(recipe) {}

  void start(const std::filesystem::path& path, std::size_t max_events);
  void stop();

  /// These do nothing while it is off.
  /// Work of the submit thread, from `start` until now.
  void add_submit(std::string_view name, const Span& span, Instant start);
  /// A batch's samples and device stages, just after its last event.
  void add_device_work(const QueuedBatch& queued);
  /// The consumer `left` with one batch, `asked` for this one, and `got` it.
  void add_step(const Span& span, Instant left, Instant asked, Instant got);

 private:
  /// Under mutex_.
  void keep(std::string_view name, std::uint32_t track, const Span& span, Instant start,
            Instant end, std::int64_t sample = -1);

  const Recipe& recipe_;
  std::atomic<bool> on_ = false;  // changes under mutex_
  std::mutex mutex_;
  std::filesystem::path path_;  // under mutex_, as is all below
  std::ofstream file_;
  std::size_t max_events_ = 0;
  Instant started_;
  TraceContents contents_;
};

}  // namespace pinfeed::detail
