#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "pinfeed/graph.h"
#include "plan/outline.h"
#include "plan/plan.h"

namespace pinfeed::detail {

/// What keys a sample's draws.
struct DrawKey {
  std::uint64_t seed;
  std::uint64_t epoch;
  std::uint64_t position;
  std::uint64_t batch_position;  ///< that of its batch's first sample
};

/// What a sample's plans start from.
struct PlanStart {
  Size image;  ///< when upright
  int channels = 3;
  /// Null if nothing is to be followed through the steps.
  const Landmarks* landmarks = nullptr;
  std::optional<Size> bucket{};
};

/// One operator on the way to a view.
struct Link {
  std::size_t node;  ///< keys its draws
  Operator op;
  Reach reach;
  /// A batch operator: every sample of a batch makes the same draws.
  bool per_batch;
  /// It changes the size in a pass of its own. See FullOutline::reshapes.
  bool reshapes;
};

/// The way from a graph's input to one node.
struct View {
  std::string name;
  std::vector<Link> chain;
  FullOutline outline;

  void plan(FullPlan& plan, const PlanStart& start, const DrawKey& key) const;
  /// How many operators there are up to the last that moves the image's edges or needs the host.
  std::size_t prefix_length() const;
  /// Whether those operators make images on the way, whose size may be as large as the file's.
  bool has_passes_in_prefix() const;
  /// Whether colour changes, filters or warps follow those operators.
  bool has_passes_after_prefix() const;
  /// Whether values change after Normalize, by erasing or mixing.
  bool is_composed() const { return outline.patches > 0 || outline.mixing; }
};

struct GraphData {
  static const GraphData& of(const Graph& graph) { return *graph.data_; }

  std::vector<View> nodes{View{}};  // by id; 0 is the input
  std::vector<View> outputs;
};

}  // namespace pinfeed::detail
