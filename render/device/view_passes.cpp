#include "render/device/view_passes.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "render/effects/footprint.h"
#include "render/effects/warp_arguments.h"

namespace pinfeed::detail {
namespace {

/// Returns the step as effects.cl takes it, or nothing if only the host can run it.
std::optional<Effect> as_effect(const Step& step, const View& view) {
  if (const auto* warp = std::get_if<WarpStep>(&step.action)) return effect_for(*warp, step.input);
  if (const auto* pad = std::get_if<PadStep>(&step.action)) {
    return Effect{kernel::EFFECT_PAD,
                  {static_cast<int>(pad->fill), pad->padding.left, pad->padding.top,
                   static_cast<int>(pad->mode)}};
  }
  const auto* effect = std::get_if<Effect>(&step.action);
  if (effect == nullptr) return {};
  if (effect->user == nullptr) return *effect;
  const std::vector<const PixelKernel*>& compiled = view.outline.kernels;
  const auto found = std::ranges::find(compiled, effect->user);
  if (found == compiled.end()) return {};
  return Effect{effect->kind + static_cast<int>(found - compiled.begin()), effect->arguments};
}

bool is_resample(const Step& step) { return std::holds_alternative<Resample>(step.action); }

}  // namespace

std::optional<ViewPasses> ViewPasses::lower(std::span<const Step> steps, Size input,
                                            const View& view, std::optional<Orientation> planes) {
  ViewPasses lowered;
  std::vector<Pass>& passes = lowered.passes_;
  passes.reserve(steps.size());
  Rect needed = Rect::of(steps.empty() ? input : steps.back().output());
  for (std::size_t end = steps.size(), first = 0; end > 0; end = first) {
    first = end - 1;
    while (first > 0 && steps[first].is_pointwise() && !is_resample(steps[first - 1])) --first;
    const Step& step = steps[first];
    if (step.output().area() > kMaxViewPixels) return {};  // the host's renderer reports the error

    Pass pass{step.input, needed};
    if (is_resample(step)) {
      Resample part = std::get<Resample>(step.action);
      part.crop(needed);
      const bool reads_planes = first == 0 && planes;
      pass.resize = ResizePass::make(part, step.input, reads_planes ? *planes : Orientation{});
      if (!pass.resize) return {};
      needed = pass.resize->footprint();
      if (part.keeps_pixels() && !reads_planes) {
        if (passes.empty()) continue;
        passes.back().crop_x += needed.x - pass.made.x;
        passes.back().crop_y += needed.y - pass.made.y;
        continue;
      }
    } else {
      pass.effect = as_effect(step, view);
      if (!pass.effect) return {};
      pass.pointwise = steps.subspan(first + 1, end - first - 1);
      needed = detail::footprint(*pass.effect, step.input, needed);
    }
    passes.push_back(std::move(pass));
  }
  if (passes.empty()) passes.push_back({input, needed});
  std::ranges::reverse(passes);
  lowered.footprint_ = needed;
  lowered.measure_work();
  return lowered;
}

void ViewPasses::measure_work() {
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    histogram_bytes_ =
        std::max(histogram_bytes_, passes_[i].histograms() * kernel::TABLE_ENTRIES * sizeof(int));
    if (i + 1 == passes_.size()) break;
    const std::size_t bytes = passes_[i].made.size().area() * sizeof(Pixel);
    image_bytes_[i % 2] = std::max(image_bytes_[i % 2], round_up(bytes, kSlotAlignment));
  }
}

std::size_t ViewPasses::Pass::groups() const {
  return resize ? resize->tiles()
                : divide_up<std::size_t>(made.size().area(), kernel::EFFECT_CHUNK);
}

std::size_t ViewPasses::Pass::histograms() const {
  constexpr std::size_t kLeastPixels = 8192;  // for each histogram
  constexpr std::size_t kMost = 64;
  if (!effect || !kernel::needs_tables(effect->kind)) return 0;
  return std::clamp<std::size_t>(input.area() / kLeastPixels, 1, kMost);
}

std::size_t ViewPasses::Pass::effect_bytes() const {
  if (!effect) return 0;
  std::size_t arguments = effect->arguments.size();
  for (const Step& step : pointwise) arguments += std::get<Effect>(step.action).arguments.size();
  return (1 + pointwise.size()) * sizeof(kernel::PackedEffect) + arguments * sizeof(int);
}

void ViewPasses::Pass::pack_effects(SlotWriter& writer, kernel::Pass& packed) const {
  if (!effect) return;
  packed.histograms = histograms();
  packed.effects = writer.offset();
  packed.effect_count = 1 + pointwise.size();
  auto* next = writer.take<kernel::PackedEffect>(packed.effect_count);
  const auto add = [&](const Effect& added) {
    *next++ = {added.kind, writer.offset()};
    std::ranges::copy(added.arguments, writer.take<int>(added.arguments.size()));
  };
  add(*effect);
  for (const Step& step : pointwise) add(std::get<Effect>(step.action));
}

Room ViewPasses::room() const {
  Room room;
  for (const Pass& pass : passes_) {
    room.slot_bytes += sizeof(kernel::Pass) + pass.effect_bytes();
    if (pass.resize) room.slot_bytes += pass.resize->table_bytes();
    room.assignments += pass.groups() + pass.histograms() + 1;
  }
  room.slot_bytes = round_up(room.slot_bytes, kSlotAlignment);
  return room;
}

PackedView ViewPasses::pack(std::span<std::byte> slot, std::size_t offset,
                            kernel::DeviceImage input, std::size_t row) const {
  PackedView view{{}, work_bytes()};
  view.passes.reserve(passes_.size());
  SlotWriter writer(slot, offset);
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    const Pass& pass = passes_[i];
    view.passes.push_back(
        {writer.offset(), pass.resize.has_value(), pass.groups(), pass.histograms()});
    if (input.planes == 0) {
      input.width = pass.input.width;
      input.height = pass.input.height;
      input.window[0].left -= pass.crop_x;
      input.window[0].top -= pass.crop_y;
    }
    kernel::Pass& packed = *writer.take<kernel::Pass>(1) = {};
    packed.input = input;
    packed.is_last = i + 1 == passes_.size() ? 1 : 0;
    packed.row = row;
    packed.output = histogram_bytes_ + (i % 2 == 0 ? 0 : image_bytes_[0]);
    packed.made = {pass.made.x, pass.made.y, pass.made.width, pass.made.height};
    if (pass.resize) pass.resize->pack(writer, packed);
    pass.pack_effects(writer, packed);
    input = pixels_at(kernel::IMAGE_IN_WORK, packed.output, pass.made);
  }
  return view;
}

}  // namespace pinfeed::detail
