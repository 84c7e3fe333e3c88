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

/// One operator on the way to a view.
struct Link {
  std::size_t node;  ///< keys its draws
  Operator op;
  Reach reach;
  /// A batch operator: every sample of a batch makes the same draws.
  bool per_batch;
};

/// The way from a graph's input to one node.
struct View {
  std::string name;
  std::vector<Link> chain;
  FullOutline outline;

  void plan(FullPlan& plan, Size image, int channels, const DrawKey& key) const;
  /// How many operators there are up to the last that moves the image's edges or needs the host.
  std::size_t prefix_length() const;
  /// Whether a device has more to do than resize and look up: its pixels then pass through a stage.
  bool is_staged() const;
};

struct GraphData {
  static const GraphData& of(const Graph& graph) { return *graph.data_; }

  std::vector<View> nodes{View{}};  // by id; 0 is the input
  std::vector<View> outputs;
};

/// Where a loader runs each part of its views.
struct Placement {
  std::string device;      ///< its name
  bool decodes_on_device;  ///< if every view allows it
  bool decodes_on_host;    ///< by choice, and not only what the device cannot
  bool finishes_on_device;
};

/// In describe.cpp.
std::string describe(std::span<const View> views, const Placement& placement);

}  // namespace pinfeed::detail
