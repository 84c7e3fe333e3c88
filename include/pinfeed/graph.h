#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// An operator is a plain struct of its arguments, with a name and two methods. `outline` runs when
/// the graph is built, and throws std::invalid_argument for what cannot work. `plan` runs for each
/// sample, on many threads at once.
template <class T>
concept OperatorLike = requires(const T& op, Outline& outline, Plan& plan, Random& random) {
  { T::name } -> std::convertible_to<std::string_view>;
  op.outline(outline);
  op.plan(plan, random);
};

/// Any operator.
class Operator {
 public:
  template <OperatorLike T>
  Operator(T op)
      : name_(T::name),
        outline_([op](Outline& outline) { op.outline(outline); }),
        plan_([op](Plan& plan, Random& random) { op.plan(plan, random); }) {}

  const std::string& name() const { return name_; }
  /// Puts the operator's name before any complaint.
  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const { plan_(plan, random); }

 private:
  std::string name_;
  std::function<void(Outline&)> outline_;
  std::function<void(Plan&, Random&)> plan_;
};

namespace detail {
struct GraphData;
}

/// The image at one point of a graph.
class Node {
 public:
  /// Adds an operator, with random draws of its own. Views that share a node share its draws.
  Node then(Operator op) const;

 private:
  friend class Graph;
  Node(std::shared_ptr<detail::GraphData> graph, std::size_t id);
  std::shared_ptr<detail::GraphData> graph_;
  std::size_t id_;
};

/// Operators from one decoded image to named views. A loader keeps its own copy.
class Graph {
 public:
  Graph();
  /// One chain, whose view is named "image".
  Graph(std::initializer_list<Operator> chain);

  Node input() const;
  void output(std::string name, const Node& node);

  /// Prints each view's stages: what is fused, and where it runs if the loader has a device.
  friend std::ostream& operator<<(std::ostream& out, const Graph& graph);

 private:
  friend struct detail::GraphData;
  std::shared_ptr<detail::GraphData> data_;
};

}  // namespace pinfeed
