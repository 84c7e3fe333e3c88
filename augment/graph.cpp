#include "pinfeed/graph.h"

#include <algorithm>
#include <stdexcept>

#include "augment/view.h"
#include "core/text.h"

namespace pinfeed {

void Operator::outline(Outline& outline) const {
  try {
    outline_(outline);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(name_ + ": " + error.what());
  }
}

Node::Node(std::shared_ptr<detail::GraphData> graph, std::size_t id)
    : graph_(std::move(graph)), id_(id) {}

Node Node::then(Operator op) const {
  detail::View next = graph_->nodes[id_];
  op.outline(next.outline);
  const std::size_t id = graph_->nodes.size();
  next.chain.emplace_back(id, std::move(op));
  graph_->nodes.push_back(std::move(next));
  return {graph_, id};
}

Graph::Graph() : data_(std::make_shared<detail::GraphData>()) {}

Graph::Graph(std::initializer_list<Operator> chain) : Graph() {
  Node node = input();
  for (const Operator& op : chain) node = node.then(op);
  output("image", node);
}

Node Graph::input() const { return {data_, 0}; }

void Graph::output(std::string name, const Node& node) {
  if (node.graph_ != data_) throw std::invalid_argument("the node belongs to another graph");
  if (name.empty() || std::ranges::count(data_->outputs, name, &detail::View::name) != 0) {
    throw std::invalid_argument(detail::text("the view's name '", name, "' is empty or taken"));
  }
  data_->outputs.push_back(data_->nodes[node.id_]);
  data_->outputs.back().name = std::move(name);
}

void detail::View::plan(Plan& plan, Size image, std::uint64_t seed, std::uint64_t epoch,
                        std::uint64_t position) const {
  plan.reset(image);
  for (const auto& [node, op] : chain) {
    Random random{seed, epoch, position, node};
    op.plan(plan, random);
  }
}

}  // namespace pinfeed
