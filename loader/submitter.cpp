#include "loader/submitter.h"

#include <iterator>

#include "circular_buffer/staging.h"
#include "core/stopwatch.h"
#include "loader/collate.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// Adds what the samples cost and how each was made.
void tally(const Job& job, Delivery& delivery) {
  StageTimes& times = delivery.times;
  Counts& counts = delivery.counts;
  counts.images = job.span.size;
  for (const Record& record : job.records) {
    const WrittenRow& written = record.written;
    times.read_s += record.read_s;
    times.blocked_s += record.blocked_s;
    times.decode_s += record.decode_s;
    times.augment_s += written.augment_s;
    times.longest_read_s = std::max(times.longest_read_s, record.read_s);
    times.longest_decode_s = std::max(times.longest_decode_s, record.decode_s + written.augment_s);
    counts.read_bytes += record.read_bytes;
    counts.bytes_in_cache += record.bytes_in_cache;
    if (record.from_cache) ++counts.cache_hits;
    if (written.resized_on_device) ++counts.resized_on_device;
    if (written.host_reason) ++counts.on_host(*written.host_reason);
  }
}

}  // namespace

QueuedBatch::~QueuedBatch() {
  if (marks.empty()) return;
  try {
    lane.finish();  // a failure may have left work queued after the last mark
  } catch (const DeviceError&) {
    wait_quietly(marks.back().second);
  }
}

Submitter::Submitter(const Recipe& recipe, std::span<const Device> lanes, BufferPool& host_pool,
                     BufferPool& device_pool, EarlyReads& early_reads, Tracer& tracer)
    : recipe_(recipe),
      lanes_(lanes),
      host_pool_(host_pool),
      device_pool_(device_pool),
      tracer_(tracer),
      repairer_(recipe, early_reads) {
  for (const FieldSpec& field : recipe.fields) {
    if (field.kind == FieldSpec::Kind::view) wanted_views_.push_back(field.which);
  }
}

QueuedBatch Submitter::launch(ReadLease slot) {
  Stopwatch watch;
  QueuedBatch queued(next_lane());
  queued.lane_number = launched_++ % lanes_.size();
  queued.job = std::any_cast<std::shared_ptr<Job>>(slot.metadata());
  queued.delivery.span = queued.job->span;
  tally(*queued.job, queued.delivery);
  queued.upload = slot.staging().transfer();
  queued.mark(DeviceStage::upload);
  try {
    check_records(recipe_, *queued.job);
    queue_work(slot.staging().memory(), queued);
  } catch (...) {
    queued.delivery.error = std::current_exception();
  }
  queued.mark(DeviceStage::reuse);  // of the labels' tensors
  tracer_.add_submit("launch", queued.job->span, watch.lap_start());
  queued.delivery.times.launch_s = watch.lap();
  return queued;
}

void Submitter::queue_work(const Memory& slot, QueuedBatch& queued) {
  const std::vector<Tensor> views = queued.job->batch->launch(
      {queued.lane, queued.lane_number, slot, [&](DeviceStage stage) { queued.mark(stage); }},
      wanted_views_);
  Batch& batch = queued.delivery.batch;
  batch.size = queued.job->span.size;
  for (auto view = views.begin(); const FieldSpec& field : recipe_.fields) {
    Batch::Field& made =
        batch.fields.emplace_back(Batch::Field{field.name, std::vector<std::string>()});
    if (field.kind == FieldSpec::Kind::view) made.value = *view++;
  }
  collate_fields(queued);
}

void Submitter::collate_fields(QueuedBatch& queued) {
  for (std::size_t i = 0; i < recipe_.fields.size(); ++i) {
    if (recipe_.fields[i].kind == FieldSpec::Kind::view) continue;
    Batch::Field& made = queued.delivery.batch.fields[i];
    made = collate(recipe_, recipe_.fields[i], *queued.job, host_pool_);
    auto* tensor = std::get_if<Tensor>(&made.value);
    if (tensor == nullptr || queued.lane.is_host()) continue;
    const std::span<const std::byte> bytes = queued.uploading.emplace_back(*tensor).host();
    *tensor = Tensor(device_pool_, queued.uploading.back().spec(), &queued.lane);
    queued.lane.stream().write(tensor->memory(Access::write), 0, bytes.data(), bytes.size());
  }
}

Delivery Submitter::complete(QueuedBatch queued) {
  queued.marks.back().second->wait();
  tracer_.add_device_work(queued);
  StageTimes& times = queued.delivery.times;
  if (const auto& [start, end] = queued.upload; start) times.upload_s = end->seconds_since(*start);
  for (std::size_t i = 1; i < queued.marks.size() && !queued.lane.is_host(); ++i) {
    const auto& [stage, end] = queued.marks[i];
    if (stage == DeviceStage::reuse) continue;
    times.*StageTimes::of(stage) += end->seconds_since(*queued.marks[i - 1].second);
  }

  try {
    if (!queued.delivery.error) repair(queued);
  } catch (...) {
    queued.delivery.error = std::current_exception();
  }
  if (queued.delivery.error) {
    queued.delivery.batch = {};
  } else {
    queued.marks.clear();  // so that it does not wait for the lane's next batch
  }
  for (const Record& record : queued.job->records) {
    std::ranges::copy(record.replaced, std::back_inserter(queued.delivery.replaced));
    for (const std::string& warning : record.warnings)
      queued.delivery.warnings.try_emplace(warning, record.index);
  }
  queued.job.reset();  // it shares the error, which from here on is the consumer's alone
  queued.delivery.ready = Instant::clock::now();
  return std::move(queued.delivery);
}

void Submitter::repair(QueuedBatch& queued) {
  Stopwatch watch;
  Job& job = *queued.job;
  Counts& counts = queued.delivery.counts;
  const std::vector<std::size_t> flagged = job.batch->complete();
  for (std::size_t row = 0; row < job.records.size(); ++row) {
    Claim& claim = job.records[row].claim;
    if (claim) claim.finish_on_device(!std::ranges::binary_search(flagged, row));
  }
  if (flagged.empty()) return;
  for (const std::size_t row : flagged) {
    ++counts.on_host(HostReason::flagged);
    if (job.records[row].written.resized_on_device) --counts.resized_on_device;
  }
  queued.repaired = repairer_.redo(job, flagged);
  check_records(recipe_, job);

  for (std::size_t i = 0; i < recipe_.fields.size(); ++i) {
    if (recipe_.fields[i].kind != FieldSpec::Kind::view) continue;
    const std::size_t view = recipe_.fields[i].which;
    auto& tensor = std::get<Tensor>(queued.delivery.batch.fields[i].value);
    // The size can have changed only if every row was replaced, as in a batch of one.
    const TensorSpec spec =
        recipe_.formats[view].spec(job.span.size, job.records[0].planned.views[view].size());
    if (spec.shape != tensor.shape()) tensor = Tensor(device_pool_, spec, &queued.lane);
    for (const auto& [row, views] : queued.repaired) {
      const std::vector<std::byte>& bytes = views[view];
      queued.lane.stream().write(tensor.memory(Access::read_write), row * bytes.size(),
                                 bytes.data(), bytes.size());
    }
  }
  collate_fields(queued);  // a sample may have been replaced
  queued.lane.finish();
  tracer_.add_submit("repair", job.span, watch.lap_start());
  queued.delivery.times.repair_s = watch.lap();
}

}  // namespace pinfeed::detail
