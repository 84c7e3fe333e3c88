#include "loader/batches/submitter.h"

#include <iterator>
#include <numeric>

#include "circular_buffer/staging.h"
#include "core/stopwatch.h"
#include "loader/batches/collate.h"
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

void QueuedBatch::drain() noexcept {
  if (marks.empty()) return;
  try {
    lane.finish();  // a failure may have left work queued after the last mark
  } catch (const DeviceError&) {
    wait_quietly(marks.back().second);
  }
  marks.clear();
}

Submitter::Submitter(const Recipe& recipe, std::span<const Device> lanes, BufferPool& host_pool,
                     BufferPool& device_pool, EarlyReads& early_reads, Tracer& tracer)
    : recipe_(recipe),
      lanes_(lanes),
      host_pool_(host_pool),
      device_pool_(device_pool),
      tracer_(tracer),
      repairer_(recipe, early_reads),
      targets_(recipe, device_pool) {
  for (const FieldSpec& field : recipe.fields) {
    if (field.kind == FieldSpec::Kind::view) wanted_views_.push_back(field.which);
  }
}

QueuedBatch Submitter::launch(ReadLease slot) {
  Stopwatch watch;
  QueuedBatch queued(next_lane(), device_pool_);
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
  queued.views = queued.job->batch->launch(
      {queued.lane, queued.lane_number, slot, [&](DeviceStage stage) { queued.mark(stage); }},
      wanted_views_);
  make_fields(&slot, queued);
  if (recipe_.mask_fields() != 0) queued.mark(DeviceStage::finish);
}

void Submitter::make_fields(const Memory* slot, QueuedBatch& queued) {
  const Job& job = *queued.job;
  Batch& batch = queued.delivery.batch = {};
  batch.size = job.span.size;
  auto view = queued.views.begin();
  for (std::size_t i = 0; i < recipe_.fields.size(); ++i) {
    const FieldSpec& field = recipe_.fields[i];
    if (field.kind != FieldSpec::Kind::view && !field.is_target()) {
      Batch::Field& made = batch.fields.emplace_back(collate(recipe_, field, job, host_pool_));
      if (auto* tensor = std::get_if<Tensor>(&made.value)) *tensor = queued.uploads.upload(*tensor);
      continue;
    }
    Tensors tensors =
        field.is_target() ? targets_.write(i, job, queued.lane, slot, queued.uploads) : *view++;
    if (recipe_.is_list(field)) {
      batch.lists[field.name] = std::move(tensors);
    } else {
      batch.fields.push_back({field.name, tensors.front()});
    }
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
    queued.drain();  // queued copies may still read the job's targets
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
  repair_views(flagged, queued);
  make_fields(nullptr, queued);  // a sample may have been replaced
  queued.lane.finish();
  tracer_.add_submit("repair", job.span, watch.lap_start());
  queued.delivery.times.repair_s = watch.lap();
}

void Submitter::repair_views(std::span<const std::size_t> flagged, QueuedBatch& queued) {
  Job& job = *queued.job;
  const auto all_sizes = [&] {
    std::vector<std::vector<Size>> sizes;
    sizes.reserve(wanted_views_.size());
    for (const std::size_t view : wanted_views_) sizes.push_back(sizes_of(job, view));
    return sizes;
  };
  const auto before = all_sizes();
  queued.repaired = repairer_.redo(job, flagged);
  check_records(recipe_, job);
  if (all_sizes() == before) {
    for (std::size_t i = 0; i < wanted_views_.size(); ++i) {
      const Size canvas = canvas_of(recipe_, job, wanted_views_[i]);
      for (const auto& [row, pictures] : queued.repaired) {
        queued.uploads.write_row(queued.views[i], row, pictures[wanted_views_[i]],
                                 recipe_.batching(), canvas);
      }
    }
    return;
  }

  // A replacement of another size may give the batch another shape, so all of it is made again.
  std::vector<std::size_t> every_row(job.span.size);
  std::iota(every_row.begin(), every_row.end(), 0);
  queued.repaired = repairer_.redo(job, every_row);
  check_records(recipe_, job);
  for (std::size_t i = 0; i < wanted_views_.size(); ++i) {
    std::vector<const MadePicture*> rows;
    for (const auto& [row, pictures] : queued.repaired) rows.push_back(&pictures[wanted_views_[i]]);
    queued.views[i] =
        queued.uploads.upload(rows, recipe_.batching(), canvas_of(recipe_, job, wanted_views_[i]));
  }
}

}  // namespace pinfeed::detail
