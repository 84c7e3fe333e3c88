#include "loader/submitter.h"

#include <iterator>
#include <set>

#include "circular_buffer/staging.h"
#include "core/stopwatch.h"
#include "loader/collate.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

constexpr std::string_view kReuseStage = "reuse";

LoaderStats tally(const Job& job) {
  LoaderStats stats;
  stats.batches = 1;
  stats.images = job.span.size;
  stats.decoded_on_device = job.decode_lists.images.count;
  stats.decoded_on_host = stats.images - stats.decoded_on_device;
  double& read = stats.host_stage_s["read"];
  double& decode = stats.host_stage_s["decode"];
  double& augment = stats.host_stage_s["augment"];
  for (const Record& record : job.records) {
    read += record.read_s;
    decode += record.decode_s;
    augment += record.augment_s;
    if (!record.scan) ++stats.host_reasons[std::string(record.host_reason)];
  }
  return stats;
}

StageTimes sample_times(const Job& job) {
  StageTimes times;
  for (const Record& record : job.records) {
    times.blocked_s += record.blocked_s;
    times.longest_read_s = std::max(times.longest_read_s, record.read_s);
    times.longest_decode_s = std::max(times.longest_decode_s, record.decode_s + record.augment_s);
  }
  return times;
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

Submitter::Submitter(const Recipe& recipe, const Budget& budget, BufferPool& host_pool,
                     BufferPool& device_pool, BufferPool& scratch_pool, EarlyReads& early_reads,
                     Tracer& tracer)
    : recipe_(recipe),
      budget_(budget),
      host_pool_(host_pool),
      device_pool_(device_pool),
      tracer_(tracer),
      lanes_{recipe.options.device.with_new_queue(), recipe.options.device.with_new_queue()},
      repairer_(recipe, early_reads) {
  const Device& device = recipe.options.device;
  if (device.is_host()) return;
  if (recipe.sends_scans()) {
    decoder_.emplace(device, recipe.options.tuning, scratch_pool);
    statuses_ =
        device.backend().allocate(MemoryKind::pinned, kMostBatchesAhead * budget.status_bytes);
  }
  for (const Device& lane : lanes_) {
    const auto acquire = [&](std::size_t bytes) {
      return scratch_pool.acquire({bytes, Lifetime::scratch, false, &lane});
    };
    if (decoder_) scratch_.push_back(acquire(budget.scratch_bytes));
    if (budget.stage_bytes != 0) stages_.push_back(acquire(budget.stage_bytes));
  }
  const DeviceFinisher::Options options{recipe.sends_scans(), recipe.channels() == 1,
                                        recipe.options.tuning};
  for (std::size_t view = 0; view < recipe.views.size(); ++view) {
    finishers_.emplace_back(recipe.views[view], recipe.formats[view], options, scratch_pool,
                            lanes_.front());
  }
}

QueuedBatch Submitter::launch(ReadLease slot) {
  Stopwatch watch;
  QueuedBatch queued(next_lane());
  queued.lane_number = launched_++ % lanes_.size();
  queued.job = std::any_cast<std::shared_ptr<Job>>(slot.metadata());
  queued.delivery = {
      .span = queued.job->span, .stats = tally(*queued.job), .times = sample_times(*queued.job)};
  queued.upload = slot.staging().transfer();
  queued.mark("start");
  try {
    check_records(recipe_, *queued.job);
    queue_work(slot.staging().memory(), queued);
  } catch (...) {
    queued.delivery.error = std::current_exception();
  }
  queued.mark("finish");
  tracer_.add_submit("launch", queued.job->span, watch.lap_start());
  queued.delivery.stats.host_stage_s["submit"] = watch.lap();
  return queued;
}

void Submitter::queue_work(const Memory& slot, QueuedBatch& queued) {
  const Job& job = *queued.job;
  const std::size_t lane = (launched_ - 1) % lanes_.size();
  const bool has_scans = decoder_ && job.decode_lists.images.count != 0;
  const Buffer* scratch = has_scans ? &scratch_[lane] : nullptr;
  if (has_scans) {
    decoder_->launch(queued.lane, slot, scratch->memory(), job.decode_lists,
                     [&](std::string_view stage) { queued.mark(stage); });
  }

  // Recycled tensors make the lane wait for their last reader, which is no time of the kernels'.
  Batch& batch = queued.delivery.batch;
  batch.size = job.span.size;
  for (const FieldSpec& field : recipe_.fields) batch.fields.push_back(make_field(field, queued));
  queued.mark(kReuseStage);
  const FinishInputs inputs{slot, has_scans ? &scratch->memory() : nullptr,
                            stages_.empty() ? nullptr : &stages_[lane].memory()};
  for (const FieldSpec& field : recipe_.fields) {
    if (field.kind != FieldSpec::Kind::view || queued.lane.is_host()) continue;
    finishers_[field.which].launch(queued.lane, inputs, job.view_lists[field.which],
                                   job.records.front().sizes[field.which], batch[field.name]);
  }

  if (has_scans) {
    std::byte* statuses = statuses_->host() + launched_ % kMostBatchesAhead * budget_.status_bytes;
    queued.lane.stream().read(statuses, scratch->memory(), 0,
                              DeviceDecoder::status_bytes(batch.size));
    queued.statuses = statuses;
  }
}

Batch::Field Submitter::make_field(const FieldSpec& field, QueuedBatch& queued) {
  const Job& job = *queued.job;
  if (field.kind != FieldSpec::Kind::view) {
    Batch::Field made = collate(recipe_, field, job, host_pool_);
    if (auto* tensor = std::get_if<Tensor>(&made.value)) *tensor = upload(*tensor, queued);
    return made;
  }
  if (const auto& begun = job.host_views[field.which])
    return {field.name, upload(begun->tensor, queued, true)};
  const Size size = job.records.front().sizes[field.which];
  return {field.name, Tensor(device_pool_, recipe_.formats[field.which].spec(job.span.size, size),
                             &queued.lane)};
}

Tensor Submitter::upload(const Tensor& tensor, QueuedBatch& queued, bool timed) {
  if (queued.lane.is_host()) return tensor;
  const std::span<const std::byte> bytes = queued.uploading.emplace_back(tensor).host();
  Tensor copy(device_pool_, tensor.spec(), &queued.lane);
  if (timed) queued.mark(kReuseStage);
  queued.lane.stream().write(copy.memory(Access::write), 0, bytes.data(), bytes.size());
  if (timed) queued.mark("upload");
  return copy;
}

Delivery Submitter::complete(QueuedBatch queued) {
  queued.marks.back().second->wait();
  tracer_.add_device_work(queued);
  LoaderStats& stats = queued.delivery.stats;
  if (const auto& [start, end] = queued.upload; start) {
    stats.device_stage_s["upload"] = end->seconds_since(*start);
  }
  for (std::size_t i = 1; i < queued.marks.size() && !queued.lane.is_host(); ++i) {
    const auto& [stage, end] = queued.marks[i];
    if (stage == kReuseStage) continue;
    stats.device_stage_s[std::string(stage)] += end->seconds_since(*queued.marks[i - 1].second);
  }

  try {
    if (queued.statuses != nullptr) repair(queued);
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
  Batch& batch = queued.delivery.batch;
  std::set<std::size_t> rows;
  std::size_t flagged = 0;
  for (std::size_t sample = 0; sample < job.span.size; ++sample) {
    if (!job.records[sample].scan || !DeviceDecoder::is_flagged(queued.statuses, sample)) continue;
    ++flagged;
    rows.insert({sample, recipe_.mixed_view ? job.span.after(sample) : sample});
  }
  if (flagged == 0) return;

  for (const std::size_t row : rows) {
    repairer_.redo(job, row, [&](std::size_t view, std::span<const std::byte> bytes) {
      for (const Batch::Field& field : batch.fields) {
        if (field.name != recipe_.views[view].name) continue;
        const auto& kept = queued.repaired.emplace_back(bytes.begin(), bytes.end());
        queued.lane.stream().write(std::get<Tensor>(field.value).memory(Access::read_write),
                                   row * kept.size(), kept.data(), kept.size());
      }
    });
  }
  for (std::size_t i = 0; i < batch.fields.size(); ++i) {  // a sample may have been replaced
    if (recipe_.fields[i].kind == FieldSpec::Kind::view) continue;
    batch.fields[i] = make_field(recipe_.fields[i], queued);
  }
  queued.lane.finish();
  LoaderStats& stats = queued.delivery.stats;
  stats.decoded_on_device -= flagged;
  stats.decoded_on_host += flagged;
  stats.host_reasons["flagged"] += flagged;
  tracer_.add_submit("repair", job.span, watch.lap_start());
  queued.delivery.times.repair_s = watch.lap();
  stats.host_stage_s["submit"] += queued.delivery.times.repair_s;
}

}  // namespace pinfeed::detail
