#include "loader/order/blocks.h"

#include <algorithm>
#include <stdexcept>

#include "core/text.h"
#include "loader/order/permutation.h"
#include "pinfeed/random.h"

namespace pinfeed::detail {
namespace {

constexpr std::uint64_t kLanes = 8;
constexpr std::uint64_t kRunsInWindow = 32;
constexpr std::uint64_t kLargestBlockWindow = std::uint64_t{1} << 52;

/// What a permutation shuffles. Each has keys of its own.
enum Shuffled : std::uint8_t { kWholeRuns, kLane, kShortRuns };

/// The runs of a window that has fewer positions than the others. Their lengths differ by one at
/// most, and the longer ones come first.
struct ShortRuns {
  std::uint64_t positions;

  std::uint64_t samples_before(std::uint64_t run) const {
    return run * (positions / kRunsInWindow) + std::min(run, positions % kRunsInWindow);
  }

  /// Changes a run for another of the same length.
  std::uint64_t shuffled(std::uint64_t run, std::uint64_t key) const {
    const std::uint64_t longer = positions % kRunsInWindow;
    if (run < longer) return Permutation(longer, key, kShortRuns)(run);
    return longer + Permutation(kRunsInWindow - longer, key, kShortRuns)(run - longer);
  }
};

/// Moves a place in a window of `size` positions to another place of its lane.
std::uint64_t shuffled_in_lane(std::uint64_t place, std::uint64_t size, std::uint64_t key,
                               std::uint64_t window_number) {
  const std::uint64_t lane = place % kLanes;
  const Permutation shuffle((size - lane + kLanes - 1) / kLanes, key, kLane,
                            window_number * kLanes + lane);
  return shuffle(place / kLanes) * kLanes + lane;
}

std::uint64_t rounded_window(std::uint64_t window) {
  if (window < 1 || window > kLargestBlockWindow) {
    throw std::invalid_argument(text("BlockSampler: window must be from 1 to 2^52, not ", window));
  }
  return std::max<std::uint64_t>(1, (window + kRunsInWindow / 2) / kRunsInWindow) * kRunsInWindow;
}

}  // namespace

Blocks::Blocks(const BlockSampler& sampler, std::uint64_t samples)
    : samples_(samples), window_(rounded_window(sampler.window)) {}

// One pass through the dataset fills the rest of the window that the pass before it left (the
// head), then whole windows, then the start of one more (the tail). The dataset is cut into 32
// stripes, each with a whole run for each whole window, a run of the head and a run of the tail. So
// the short windows too draw on all of the dataset, which may be sorted by class.
std::uint64_t Blocks::index_at(std::uint64_t seed, std::uint64_t epoch,
                               std::uint64_t position) const {
  const std::uint64_t pass = position / samples_;
  const std::uint64_t in_pass = position % samples_;
  const ShortRuns head{std::min(samples_, (window_ - pass * samples_ % window_) % window_)};
  const ShortRuns tail{(samples_ - head.positions) % window_};
  const std::uint64_t whole_windows = (samples_ - head.positions) / window_;
  const std::uint64_t run_length = window_ / kRunsInWindow;
  const std::uint64_t whole_in_stripe = whole_windows * run_length;

  // Nothing else keys its draws with seven numbers.
  Random draws{seed, epoch, pass, 0, 0, 0, 0};
  const std::uint64_t key = draws.bits();
  const std::uint64_t first_stripe_start = draws.below(samples_);

  const bool is_head = in_pass < head.positions;
  const bool is_tail = in_pass >= samples_ - tail.positions;
  const ShortRuns& short_runs = is_head ? head : tail;
  const std::uint64_t place = shuffled_in_lane(
      is_head ? in_pass : (in_pass - head.positions) % window_,
      is_head || is_tail ? short_runs.positions : window_, key, position / window_);
  const std::uint64_t run_in_window = place % kRunsInWindow;

  std::uint64_t stripe = 0;
  std::uint64_t run_start = 0;  // in its stripe
  if (is_head || is_tail) {
    stripe = short_runs.shuffled(run_in_window, key);
    run_start = whole_in_stripe;
    if (is_tail) run_start += head.samples_before(stripe + 1) - head.samples_before(stripe);
  } else {
    const std::uint64_t run = Permutation(whole_windows * kRunsInWindow, key, kWholeRuns)(
        (in_pass - head.positions) / window_ * kRunsInWindow + run_in_window);
    stripe = run / whole_windows;
    run_start = run % whole_windows * run_length;
  }
  const std::uint64_t stripe_start = first_stripe_start + stripe * whole_in_stripe +
                                     head.samples_before(stripe) + tail.samples_before(stripe);
  return (stripe_start + run_start + place / kRunsInWindow) % samples_;
}

}  // namespace pinfeed::detail
