#include "render/device/program_packer.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "render/effects/shared.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kProgramAlignment = 128;

std::size_t bytes_without_effects(std::size_t patches) {
  return sizeof(kernel::ViewProgram) + patches * sizeof(kernel::Patch);
}

/// Where a user's kernel stands among the view's; their count if it is not there.
std::size_t place_of(const Effect& effect, const View& view) {
  return std::ranges::find(view.outline.kernels, effect.user) - view.outline.kernels.begin();
}

}  // namespace

std::size_t ProgramPacker::most_bytes(const View& view) {
  if (!view.is_staged()) return 0;
  const Size size = view.outline.size.value();
  const std::size_t pick = sizeof(int) * (size.width + size.height);  // the longest arguments
  return round_up(bytes_without_effects(view.outline.patches) + 3 * pick + 2048, kProgramAlignment);
}

ProgramPacker::ProgramPacker(const FullPlan& plan, const View& view)
    : plan_(plan), view_(view), first_step_(plan.steps.size()) {
  const std::size_t most = most_bytes(view);
  if (most == 0) return;
  bytes_ = bytes_without_effects(plan.finish.patches.size());
  while (const auto* effect = std::get_if<Effect>(&plan.steps[first_step_ - 1].action)) {
    const std::size_t more = sizeof(kernel::PackedEffect) + effect->arguments.size() * sizeof(int);
    const bool compiled =
        effect->user == nullptr || place_of(*effect, view) < view.outline.kernels.size();
    if (effect->new_size || !compiled || bytes_ + more > most) break;
    bytes_ += more;
    --first_step_;
  }
}

std::size_t ProgramPacker::bytes() const { return round_up(bytes_, kProgramAlignment); }

void ProgramPacker::pack(std::span<std::byte> slot, std::size_t offset) const {
  const auto put = [&](const auto& items) {
    const auto bytes = std::as_bytes(std::span(items));
    std::ranges::copy(bytes, slot.data() + offset);
    return static_cast<std::uint32_t>(std::exchange(offset, offset + bytes.size()));
  };
  const Finish& finish = plan_.finish;
  auto* program = reinterpret_cast<kernel::ViewProgram*>(&slot[offset]);
  offset += sizeof *program;
  std::vector<kernel::PackedEffect> effects;
  std::uint32_t result = 0;
  for (const Step& step : std::span(plan_.steps).subspan(first_step_)) {
    const auto& effect = std::get<Effect>(step.action);
    const int user = effect.user == nullptr ? 0 : static_cast<int>(place_of(effect, view_));
    effects.push_back({effect.kind + user, put(effect.arguments)});
    if (kernel::reads_neighbours(effect.kind)) result ^= 1;
  }
  *program = {put(effects),
              static_cast<std::uint32_t>(effects.size()),
              put(finish.patches),
              static_cast<std::uint32_t>(finish.patches.size()),
              result,
              finish.mix};
}

}  // namespace pinfeed::detail
