#include "loader/recording/recorded_source.h"

#include "plan/recorded.h"
#include "sources/sample_stamps.h"

namespace pinfeed::detail {

std::vector<std::size_t> RecordedSource::add(std::uint64_t epoch, Recording recording) {
  Held made{std::move(recording), {}, {}, {}};
  std::size_t at = 0;
  for (const std::span<const std::uint8_t> file : made.recording.files) {
    Sample sample;
    sample.bytes = file;
    made.keys.push_back(by_content_ ? content_key(sample) : SampleKey{});
    made.plan_starts.push_back(at);
    for (std::size_t view = 0; view < views_; ++view) {
      at += 1 + static_cast<std::size_t>(made.recording.plans.at(at));
    }
  }
  if (at != made.recording.plans.size()) throw std::logic_error("the plans do not fit the files");

  const std::lock_guard lock(mutex_);
  Held& held = epochs_[epoch] = std::move(made);
  for (const SampleKey key : held.keys) {
    const std::size_t index = by_content_ ? (key.place ^ key.version) % size() : files_added_++;
    places_[index] = {&held, held.indices.size()};
    held.indices.push_back(index);
  }
  return held.indices;
}

void RecordedSource::forget(std::uint64_t epoch) {
  decltype(epochs_)::node_type dropped;  // its owner may need Python, and so must outlive the lock
  const std::lock_guard lock(mutex_);
  dropped = epochs_.extract(epoch);
  if (!dropped) return;
  for (const std::size_t index : dropped.mapped().indices) {
    const auto found = places_.find(index);
    if (found != places_.end() && found->second.first == &dropped.mapped()) places_.erase(found);
  }
}

void RecordedSource::plan(std::uint64_t epoch, std::size_t position, Size image,
                          PlannedSample& planned) const {
  std::unique_lock lock(mutex_);
  const Held& held = epochs_.at(epoch);
  lock.unlock();
  const double* next = &held.recording.plans[held.plan_starts.at(position)];
  planned.image = image;
  planned.views.resize(views_);
  for (FullPlan& view : planned.views) {
    const auto length = static_cast<std::size_t>(*next++);
    view.reset(image);
    play_back({std::exchange(next, next + length), length}, view);
  }
}

std::pair<const RecordedSource::Held*, std::size_t> RecordedSource::find(std::size_t index) const {
  const std::lock_guard lock(mutex_);
  return places_.at(index);
}

void RecordedSource::read(std::size_t index, Sample& sample) const {
  const auto [held, position] = find(index);
  sample.bytes = held->recording.files[position];
}

SampleKey RecordedSource::key(std::size_t index) const {
  const auto [held, position] = find(index);
  return held->keys[position];
}

}  // namespace pinfeed::detail
