#include "loader/stats/tracer.h"

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "core/text.h"
#include "loader/batches/submitter.h"

namespace pinfeed::detail {
namespace {

[[noreturn]] void throw_trace_error(const std::filesystem::path& path) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), text("cannot write the trace ", path));
}

}  // namespace

void Tracer::start(const std::filesystem::path& path, std::size_t max_events) {
  if (max_events == 0) throw std::invalid_argument("max_events must be at least 1");
  const std::lock_guard lock(mutex_);
  if (on_) throw std::logic_error(text("this loader is already tracing, to ", path_));
  file_ = std::ofstream(path, std::ios::binary);
  if (!file_) throw_trace_error(path);
  path_ = path;
  max_events_ = max_events;
  started_ = Instant::clock::now();
  on_ = true;
}

void Tracer::stop() {
  std::unique_lock lock(mutex_);
  if (!on_.exchange(false)) throw std::logic_error("this loader is not tracing");
  TraceContents contents = std::exchange(contents_, {});
  std::ofstream file = std::exchange(file_, {});
  const std::filesystem::path path = path_;
  lock.unlock();
  write_trace(file, std::move(contents), *recipe_.source, recipe_.options.threads);
  file.close();
  if (!file) throw_trace_error(path);
}

void Tracer::add_submit(std::string_view name, const Span& span, Instant start) {
  if (!on_) return;
  const Instant now = Instant::clock::now();
  const std::lock_guard lock(mutex_);
  keep(name, kSubmitTrack, span, start, now);
}

void Tracer::add_device_work(const QueuedBatch& queued) {
  if (!on_) return;
  const Instant now = Instant::clock::now();
  const Span& span = queued.job->span;
  const std::lock_guard lock(mutex_);
  for (const Record& record : queued.job->records) {
    Instant at = record.read_at;
    std::uint32_t thread = record.read_thread;
    const auto add = [&](std::string_view name, double seconds) {
      if (seconds <= 0) return;
      const Instant start = std::exchange(at, later_by(at, seconds));
      keep(name, kFirstThreadTrack + thread, span, start, at,
           static_cast<std::int64_t>(record.index));
    };
    add("read", record.read_s);
    at = record.decode_at;
    thread = record.decode_thread;
    add(record.written.host_reason ? "decode" : "pack scan", record.decode_s);
    add("augment", record.written.augment_s);
  }
  if (queued.lane.is_host()) return;

  const auto time_of = [&](const EventPtr& event) {
    return later_by(now, -queued.marks.back().second->seconds_since(*event));
  };
  if (const auto& [start, end] = queued.upload; start) {
    keep("upload", kBusTrack, span, time_of(start), time_of(end));
  }
  for (std::size_t i = 1; i < queued.marks.size(); ++i) {
    keep(kDeviceStageNames[static_cast<std::size_t>(queued.marks[i].first)],
         kFirstQueueTrack + queued.lane_number, span, time_of(queued.marks[i - 1].second),
         time_of(queued.marks[i].second));
  }
}

void Tracer::add_step(const Span& span, Instant left, Instant asked, Instant got) {
  if (!on_) return;
  const std::lock_guard lock(mutex_);
  keep("step", kConsumerTrack, span, std::max(left, started_), asked);
  keep("wait", kConsumerTrack, span, asked, got);
}

void Tracer::keep(std::string_view name, std::uint32_t track, const Span& span, Instant start,
                  Instant end, std::int64_t sample) {
  if (!on_ || end <= start) return;
  if (contents_.slices.size() == max_events_) {
    contents_.slices.pop_front();
    ++contents_.dropped;
  }
  contents_.slices.push_back(
      {name, track, start, end, span.order->epoch, span.position(0), sample});
}

}  // namespace pinfeed::detail
