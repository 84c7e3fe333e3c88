#include "loader/pipeline/job.h"

#include <algorithm>

#include "loader/targets/requirements.h"

namespace pinfeed::detail {

std::vector<Record> SparePlans::make_records(std::size_t count) {
  std::vector<Record> records(count);
  const std::lock_guard lock(mutex_);
  for (auto record = records.begin(); record != records.end() && !plans_.empty(); ++record) {
    record->planned = std::move(plans_.back());
    plans_.pop_back();
  }
  return records;
}

void SparePlans::keep(std::vector<Record>& records) noexcept try {
  const std::lock_guard lock(mutex_);
  for (Record& record : records) plans_.push_back(std::move(record.planned));
} catch (const std::bad_alloc&) {  // then they are freed after all
}

void Job::plan(const Recipe& recipe, std::size_t row, Size image, const Objects& objects,
               PlannedSample& planned) const {
  if (recipe.recorded != nullptr) {
    return recipe.recorded->plan(span.order->epoch, span.position(row), image, planned);
  }
  const DrawKey key{span.order->seed, span.order->epoch, span.position(row), span.position(0)};
  Landmarks landmarks;
  if (recipe.follows_landmarks) landmarks = landmarks_of(objects, recipe.targets, image);
  planned.draw(
      recipe.views,
      {image, recipe.channels(), recipe.follows_landmarks ? &landmarks : nullptr, span.bucket},
      key);
  // Even without any step, nothing ends outside the image.
  std::optional<Landmarks>& moved = planned.views.front().landmarks;
  if (moved) moved->move(Landmarks{}.transform, planned.views.front().size());
}

std::size_t Job::seal() noexcept try {
  const auto failed = [](const Record& record) { return bool(record.error); };
  return std::ranges::any_of(records, failed) ? 0 : batch->seal();
} catch (...) {
  records.front().error = std::current_exception();
  return 0;
}

}  // namespace pinfeed::detail
