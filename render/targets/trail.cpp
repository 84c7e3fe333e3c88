#include "render/targets/trail.h"

#include <algorithm>
#include <numeric>

#include "render/effects/footprint.h"
#include "render/effects/warp_arguments.h"
#include "render/taps.h"

namespace pinfeed::detail {
namespace {

/// A hop of EFFECT_PICK, while earlier and earlier steps are folded into it.
class Picks {
 public:
  explicit Picks(Size result) : arguments_(1 + result.width + result.height, result.width) {
    for (const std::span<int> picks : {columns(), rows()}) std::iota(picks.begin(), picks.end(), 0);
  }

  /// Each function gives the input that an output of the earlier step shows, or -1.
  template <class Column, class Row>
  void go_through(const Column& column_of, const Row& row_of) {
    for (int& x : columns()) x = x < 0 ? x : column_of(x);
    for (int& y : rows()) y = y < 0 ? y : row_of(y);
  }

  /// What the part `made` of its result shows.
  Rect footprint(Rect made) {
    const auto [x, width] = spread(columns().subspan(made.x, made.width));
    const auto [y, height] = spread(rows().subspan(made.y, made.height));
    return {x, y, width, height};
  }

  std::span<const int> arguments() const { return arguments_; }

 private:
  static std::pair<int, int> spread(std::span<const int> picks) {
    const int last = std::max(std::ranges::max(picks), 0);
    int first = last;
    for (const int pick : picks) first = pick < 0 ? first : std::min(first, pick);
    return {first, last - first + 1};
  }
  std::span<int> columns() { return std::span(arguments_).subspan(1, arguments_[0]); }
  std::span<int> rows() { return std::span(arguments_).subspan(1 + arguments_[0]); }

  std::vector<int> arguments_;
};

}  // namespace

std::vector<int> nearest_inputs(Axis axis) {
  axis.interpolation = Interpolation::nearest;
  const Taps taps(axis);
  std::vector<int> inputs(taps.table_size());
  taps.write_table(inputs.data());
  for (std::ptrdiff_t i = 0; i < axis.count; ++i) inputs[i] = taps.begin() + inputs[2 * i];
  inputs.resize(axis.count);
  return inputs;
}

Trail::Trail(std::span<const Step> steps)
    : result_(steps.back().output()), needed_(Rect::of(result_)) {
  Picks picks(result_);
  const auto end_picks = [&](Size input) {
    needed_ = picks.footprint(needed_);
    add_hop(kernel::EFFECT_PICK, input, picks.arguments());
  };
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const Size input = step->input;
    if (const auto* resample = std::get_if<Resample>(&step->action)) {
      const std::vector<int> columns = nearest_inputs(resample->x);
      const std::vector<int> rows = nearest_inputs(resample->y);
      picks.go_through([&](int x) { return columns[x]; }, [&](int y) { return rows[y]; });
    } else if (const auto* pad = std::get_if<PadStep>(&step->action)) {
      const auto mode = static_cast<int>(pad->mode);
      picks.go_through(
          [&](int x) { return kernel::fold(x - pad->padding.left, input.width, mode); },
          [&](int y) { return kernel::fold(y - pad->padding.top, input.height, mode); });
    } else if (const auto* warp = std::get_if<WarpStep>(&step->action)) {
      WarpStep nearest = *warp;
      nearest.interpolation = Interpolation::nearest;
      const Effect effect = effect_for(nearest, input);
      if (effect.kind == kernel::EFFECT_PICK) {
        picks.go_through([&](int x) { return effect.arguments[1 + x]; },
                         [&](int y) { return effect.arguments[1 + input.width + y]; });
        continue;
      }
      end_picks(warp->result);
      needed_ = detail::footprint(effect, input, needed_);
      add_hop(effect.kind, input, effect.arguments);
      picks = Picks(input);
    }
  }
  end_picks(steps.front().input);
}

void Trail::add_hop(int kind, Size input, std::span<const int> arguments) {
  words_.insert(words_.end(),
                {kind, input.width, input.height, static_cast<int>(arguments.size())});
  words_.insert(words_.end(), arguments.begin(), arguments.end());
  ++hop_count_;
}

}  // namespace pinfeed::detail
