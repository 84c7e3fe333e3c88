#include "loader/submitter.h"

#include "circular_buffer/staging.h"
#include "core/stopwatch.h"
#include "loader/collate.h"

namespace pinfeed::detail {
namespace {

LoaderStats tally(const Job& job) {
  LoaderStats stats;
  stats.batches = 1;
  stats.images = stats.decoded_on_host = job.span.size;
  double& read = stats.host_stage_s["read"];
  double& decode = stats.host_stage_s["decode"];
  double& augment = stats.host_stage_s["augment"];
  for (const Record& record : job.records) {
    read += record.read_s;
    decode += record.decode_s;
    augment += record.augment_s;
  }
  return stats;
}

}  // namespace

Flight::~Flight() {
  try {
    if (!marks.empty()) marks.back().second->wait();
  } catch (const DeviceError&) {  // a failed device reads nothing more
  }
}

Submitter::Submitter(const Recipe& recipe, const SlotLayout& layout, BufferPool& host_pool,
                     BufferPool& device_pool)
    : recipe_(recipe),
      layout_(layout),
      host_pool_(host_pool),
      device_pool_(device_pool),
      lanes_{recipe.options.device.with_new_queue(), recipe.options.device.with_new_queue()} {
  if (!recipe.finishes_on_device) return;
  for (std::size_t view = 0; view < recipe.views.size(); ++view) {
    finishers_.emplace_back(recipe.formats[view], recipe.views[view].outline.size.value(),
                            recipe.options.tuning, device_pool, lanes_.front());
  }
}

Flight Submitter::launch(ReadLease slot) {
  Stopwatch watch;
  const Job& job = *std::any_cast<const std::shared_ptr<Job>&>(slot.metadata());
  Flight flight(next_lane());
  flight.delivery = {.span = job.span, .stats = tally(job)};
  flight.upload = slot.staging().transfer();
  ++launched_;
  try {
    check_records(recipe_, job);
    flight.marks.emplace_back("start", flight.lane.stream().record());
    flight.delivery.batch.size = job.span.size;
    for (const FieldSpec& field : recipe_.fields) {
      flight.delivery.batch.fields.push_back(make_field(field, job, slot, flight));
    }
  } catch (...) {
    flight.delivery.error = std::current_exception();
    flight.delivery.batch = {};
  }
  flight.marks.emplace_back("finish", flight.lane.stream().record());
  flight.delivery.stats.host_stage_s["submit"] = watch.lap();
  return flight;
}

Batch::Field Submitter::make_field(const FieldSpec& field, const Job& job, const ReadLease& slot,
                                   Flight& flight) {
  Stream& stream = flight.lane.stream();
  const bool is_view = field.kind == FieldSpec::Kind::view;
  if (is_view && recipe_.finishes_on_device) {
    const Size size = job.records.front().sizes[field.which];
    const Tensor batch(device_pool_, recipe_.formats[field.which].spec(job.span.size, size),
                       &flight.lane);
    finishers_[field.which].launch(flight.lane, slot.staging().memory(),
                                   layout_.places(field.which), batch);
    return {field.name, batch};
  }
  Batch::Field made = is_view ? Batch::Field{field.name, job.host_views[field.which].value().tensor}
                              : collate(recipe_, field, job, host_pool_);
  Tensor* tensor = std::get_if<Tensor>(&made.value);
  if (tensor != nullptr && !flight.lane.is_host()) {
    const std::span<const std::byte> bytes = flight.uploading.emplace_back(*tensor).host();
    *tensor = Tensor(device_pool_, tensor->spec(), &flight.lane);
    stream.write(tensor->memory(Access::write), 0, bytes.data(), bytes.size());
  }
  return made;
}

Delivery Submitter::land(Flight flight) {
  flight.marks.back().second->wait();
  if (const auto& [start, end] = flight.upload; start) {
    flight.delivery.stats.device_stage_s["upload"] = end->seconds_since(*start);
  }
  for (std::size_t i = 1; i < flight.marks.size() && !flight.lane.is_host(); ++i) {
    const auto& [stage, end] = flight.marks[i];
    flight.delivery.stats.device_stage_s[std::string(stage)] +=
        end->seconds_since(*flight.marks[i - 1].second);
  }
  return std::move(flight.delivery);
}

}  // namespace pinfeed::detail
