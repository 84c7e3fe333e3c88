#include "plan/placement.h"

#include <algorithm>
#include <ostream>

#include "core/text.h"

namespace pinfeed {
namespace detail {
namespace {

/// Operators that run as one.
struct PrintedStage {
  std::string operators;
  Reach reach;
  bool in_prefix;
};

std::vector<PrintedStage> stages_of(const View& view) {
  std::vector<PrintedStage> stages;
  std::string output;
  for (std::size_t i = 0; i < view.chain.size(); ++i) {
    const Link& link = view.chain[i];
    if (link.reach == Reach::output) {
      output += link.op.name() + " + ";
      continue;
    }
    const Reach last = stages.empty() ? Reach::host : stages.back().reach;
    if (link.reach == Reach::geometry
            ? last == Reach::geometry && !link.reshapes
            : link.reach == Reach::pixel && (last == Reach::pixel || last == Reach::image)) {
      stages.back().operators += " + " + link.op.name();
    } else {
      stages.push_back({link.op.name(), link.reach, i < view.prefix_length()});
    }
  }
  stages.push_back({output + "write", Reach::output, false});
  return stages;
}

}  // namespace

void Placement::note_operators(std::span<const View> views) {
  for (const View& view : views) {
    const auto link = std::ranges::find(view.chain, Reach::host, &Link::reach);
    if (link != view.chain.end() && !host_operator) host_operator = link->op.name();
  }
}

std::string Placement::describe(std::span<const View> views) const {
  const std::string start = host_only || host_operator ? "host"
                            : host_helps               ? "host or device"
                                                       : "device";
  const std::string rest = has_device ? "device" : start;
  const std::string for_masks =
      std::ranges::any_of(targets, &Target::on_device) ? "device" : "host";
  const std::size_t column = std::max({start.size(), rest.size(), for_masks.size()}) + 2;
  const auto line = [&](const std::string& place, const std::string& what) {
    return text("  ", place, std::string(column - place.size(), ' '), what, "\n");
  };
  std::string printed =
      text("On ", device, ". Operators joined by + are fused.\n", line(start, "decode"));
  for (const View& view : views) {
    printed +=
        text(view.name, ", ",
             view.outline.size ? detail::describe(*view.outline.size) : "of any size", ":\n");
    for (const PrintedStage& stage : stages_of(view)) {
      printed += line(stage.in_prefix ? start : rest, stage.operators);
    }
  }
  if (!targets.empty()) printed += text("targets, which follow ", views.front().name, ":\n");
  for (const Target& target : targets) {
    printed += line(target.on_device ? "device" : "host", target.name);
  }
  printed.pop_back();
  return printed;
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Graph& graph) {
  const std::vector<detail::View>& views = detail::GraphData::of(graph).outputs;
  detail::Placement placement{
      .device = "a GPU", .has_device = true, .host_only = {}, .host_helps = true};
  placement.note_operators(views);
  return out << placement.describe(views) << '\n';
}

}  // namespace pinfeed
