#include "loader/rows/reader.h"

#include <sys/resource.h>

#include <ctime>

#include "core/stopwatch.h"
#include "core/text.h"
#include "loader/batches/mixed_labels.h"

namespace pinfeed::detail {
namespace {

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// How often this thread has slept. Losing its core to another thread does not count.
long times_slept() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

std::optional<KeptImage> Reader::fetch(Job& job, Record& record) {
  const UsingFetches using_fetches(record.prefetched.fetches);
  const auto read_source = [&] {
    if (recipe_.recorded == nullptr) early_reads_.note(job.span.order->epoch, record.index);
    recipe_.source->read(record.index, sample_);
    record.read_bytes += sample_.bytes.size() + companion_bytes(sample_);
  };
  sample_.lender_ = reads_into_slot_ ? job.batch.get() : nullptr;
  if (cached_ == nullptr) {
    read_source();
    return {};
  }
  std::optional<KeptImage> kept =
      cached_->read(record.index, job.number, sample_, record.claim, std::cref(read_source));
  record.from_cache = kept.has_value();
  if (!kept || kept->layout.form != KeptForm::file) return kept;
  sample_.bytes = kept->body.on_host(from_device_);
  return {};
}

Fetched Reader::read(Job& job, std::size_t row) {
  Record& record = job.records[row];
  // The CPU clock costs a system call, so it is read only while reads are slow.
  constexpr double kSlowSeconds = 150e-6;
  sample_.clear();
  sample_.keeps_depth = recipe_.is_raw();
  seconds_queued_for_locks = 0;
  const double cpu_before = was_slow_ ? thread_cpu_seconds() : 0;
  const long slept_before = was_slow_ ? times_slept() : 0;
  Stopwatch watch;
  if (record.read_s == 0) record.read_at = watch.lap_start();
  const std::optional<KeptImage> kept = fetch(job, record);
  const double elapsed = watch.lap();
  record.read_s += elapsed;
  blocked_s_ = 0;
  if (elapsed > kSlowSeconds) {
    const double working = was_slow_ ? thread_cpu_seconds() - cpu_before : kSlowSeconds;
    blocked_s_ = std::max(elapsed - working - seconds_queued_for_locks, 0.0);
  }
  record.blocked_s += blocked_s_;
  has_slept_ = was_slow_ && blocked_s_ > 0 && times_slept() != slept_before;
  was_slow_ = elapsed > kSlowSeconds;

  record.columns.clear();
  for (const std::string& name : recipe_.columns) {
    const auto found = sample_.columns.find(name);
    if (found == sample_.columns.end()) throw SampleError(text("it has no '", name, "'"));
    record.columns.push_back(found->second);
  }
  if (recipe_.label_mixing) mixed_width(*recipe_.label_mixing, sample_.columns.at("label"));
  return {sample_, kept};
}

void Reader::free_if_outsized() {
  if (high_water_.exceeds_need(sample_.bytes.size() + companion_bytes(sample_))) sample_ = {};
}

void Reader::replace_or_throw(Job& job, std::size_t row, const SampleError& error) const {
  constexpr std::size_t kMostInARow = 1000;
  Record& record = job.records[row];
  BadSample bad{static_cast<std::int64_t>(record.index), recipe_.source->name(record.index),
                error.reason()};
  if (recipe_.options.on_error == OnError::raise)
    throw SampleError(bad.index, bad.name, bad.reason);
  if (record.replaced.size() == kMostInARow) {
    throw SampleError(
        bad.index, bad.name,
        text(bad.reason, ". The ", kMostInARow, " samples tried before it were bad too"));
  }
  record.replaced.push_back(std::move(bad));
  record.index = job.span.order->stand_in(job.span.position(row), record.replaced.size());
}

}  // namespace pinfeed::detail
