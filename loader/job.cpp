#include "loader/job.h"

#include <algorithm>

namespace pinfeed::detail {

PlannedSample Job::plan(const Recipe& recipe, std::size_t row, Size image) const {
  const DrawKey key{span.order->seed, span.order->epoch, span.position(row), span.position(0)};
  return PlannedSample::draw(recipe.views, image, recipe.channels(), key);
}

std::size_t Job::seal() noexcept try {
  const auto failed = [](const Record& record) { return bool(record.error); };
  return std::ranges::any_of(records, failed) ? 0 : batch->seal();
} catch (...) {
  records.front().error = std::current_exception();
  return 0;
}

}  // namespace pinfeed::detail
