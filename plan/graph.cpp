#include "pinfeed/graph.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/text.h"
#include "plan/view.h"

namespace pinfeed {

namespace {

/// For a point of a view at which the whole image must be made.
void require_room_for(const detail::FullOutline& outline) {
  const Size size = outline.size.value_or(outline.least_side);
  if (size.area() <= detail::kMaxViewPixels) return;
  throw std::invalid_argument(detail::text("the transforms make images at least ",
                                           detail::describe(size), ", and the limit is ",
                                           detail::kMaxViewPixels, " pixels"));
}

/// Memory and the dtype are chosen by the outline, so a plan must not do more after Normalize.
bool is_outlined(const detail::Finish& finish, const detail::FullOutline& outline) {
  if (finish.normalized && !outline.normalization) return false;
  if (std::cmp_greater(finish.patches.size(), outline.patches)) return false;
  return outline.mixing ? outline.mixing->blends || finish.mix.other == 0 : !finish.mixes();
}

bool changes_levels(const detail::Link& link) {
  return link.reach == Reach::pixel || link.reach == Reach::image;
}

}  // namespace

void Operator::outline(Outline& outline) const {
  try {
    if (detail::full(outline).mixing)
      throw std::invalid_argument("it must come before MixUp and CutMix");
    outline_(outline);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(name_ + ": " + error.what());
  }
}

Node::Node(std::shared_ptr<detail::GraphData> graph, std::size_t id)
    : graph_(std::move(graph)), id_(id) {}

Node Node::then(Operator op) const {
  detail::View next = graph_->nodes[id_];
  // What only writes the tensor leaves no mark on what the next operator joins.
  next.outline.reach = Reach::geometry;
  for (const detail::Link& link : next.chain) {
    if (link.reach != Reach::output) next.outline.reach = link.reach;
  }
  op.outline(next.outline);
  const detail::FullOutline& before = graph_->nodes[id_].outline;
  const bool reshapes = next.outline.reshapes > before.reshapes;
  if (next.outline.reach != Reach::geometry || reshapes) require_room_for(before);
  const std::size_t id = graph_->nodes.size();
  next.chain.push_back(
      {id, std::move(op), next.outline.reach, next.outline.mixing.has_value(), reshapes});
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
  const auto mixes = [](const detail::View& view) { return view.outline.mixing.has_value(); };
  if (mixes(data_->nodes[node.id_]) && std::ranges::any_of(data_->outputs, mixes)) {
    throw std::invalid_argument(
        "MixUp and CutMix change the one label, so only one view can have them");
  }
  require_room_for(data_->nodes[node.id_].outline);
  data_->outputs.push_back(data_->nodes[node.id_]);
  data_->outputs.back().name = std::move(name);
}

void detail::View::plan(FullPlan& plan, const PlanStart& start, const DrawKey& key) const {
  plan.reset(start.image, start.channels);
  if (start.landmarks != nullptr) plan.landmarks = *start.landmarks;
  plan.bucket_size = start.bucket;
  for (const Link& link : chain) {
    Random random{key.seed, key.epoch, link.per_batch ? key.batch_position : key.position,
                  link.node};
    link.op.plan(plan, random);
  }
  if (outline.size && *outline.size != plan.size()) {
    throw std::logic_error(text("an operator of view '", name, "' outlined a size ",
                                describe(*outline.size), " but planned ", describe(plan.size())));
  }
  if (!is_outlined(plan.finish, outline)) {
    throw std::logic_error(text("an operator of view '", name,
                                "' normalises, erases or mixes, but did not outline it"));
  }
}

std::size_t detail::View::prefix_length() const {
  return chain.rend() - std::find_if(chain.rbegin(), chain.rend(), [](const Link& link) {
           return link.reach == Reach::geometry || link.reach == Reach::host;
         });
}

bool detail::View::has_passes_in_prefix() const {
  return outline.reshapes > 0 ||
         std::ranges::any_of(std::span(chain).first(prefix_length()), changes_levels);
}

bool detail::View::has_passes_after_prefix() const {
  return std::ranges::any_of(std::span(chain).subspan(prefix_length()), changes_levels);
}

}  // namespace pinfeed
