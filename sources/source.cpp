#include "pinfeed/source.h"

#include <algorithm>

namespace pinfeed {

std::size_t Source::class_count() const {
  if (const std::size_t named = classes().size(); named != 0) return named;
  const std::optional<std::vector<std::int64_t>> ids = labels();
  if (!ids || ids->empty()) return 0;
  return static_cast<std::size_t>(std::max<std::int64_t>(std::ranges::max(*ids), -1)) + 1;
}

}  // namespace pinfeed
