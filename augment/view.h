#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "pinfeed/graph.h"

namespace pinfeed::detail {

/// The way from a graph's input to one node.
struct View {
  std::string name;
  /// Each operator with its node's id, which keys its draws.
  std::vector<std::pair<std::size_t, Operator>> chain;
  Outline outline;

  /// Draws this view's plan for the sample at `position` of `epoch`.
  void plan(Plan& plan, Size image, std::uint64_t seed, std::uint64_t epoch,
            std::uint64_t position) const;
};

struct GraphData {
  std::vector<View> nodes{View{}};  // by id; 0 is the input
  std::vector<View> outputs;
};

}  // namespace pinfeed::detail
