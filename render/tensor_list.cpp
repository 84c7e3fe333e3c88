#include "render/tensor_list.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "device/backend.h"

namespace pinfeed::detail {
namespace {

std::vector<std::size_t> lay_out(std::span<const TensorSpec> specs, std::size_t alignment) {
  std::vector<std::size_t> offsets{0};
  for (const TensorSpec& spec : specs) {
    offsets.push_back(offsets.back() + round_up(std::max<std::size_t>(spec.bytes(), 1), alignment));
  }
  return offsets;
}

}  // namespace

TensorList::TensorList(BufferPool& pool, std::span<const TensorSpec> specs, const Device& queue)
    : offsets(lay_out(specs, queue.backend().part_alignment())),
      whole(pool, {{static_cast<std::int64_t>(offsets.back())}, DType::uint8}, &queue) {
  rows.reserve(specs.size());
  for (std::size_t row = 0; row < specs.size(); ++row) {
    rows.push_back(whole.part(offsets[row], specs[row]));
  }
}

}  // namespace pinfeed::detail
