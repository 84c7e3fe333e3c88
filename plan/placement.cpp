#include <algorithm>
#include <ostream>

#include "core/text.h"
#include "plan/view.h"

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
            ? last == Reach::geometry
            : link.reach == Reach::pixel && (last == Reach::pixel || last == Reach::image)) {
      stages.back().operators += " + " + link.op.name();
    } else {
      stages.push_back({link.op.name(), link.reach, i < view.prefix_length()});
    }
  }
  stages.push_back({output + "write", Reach::output, false});
  return stages;
}

bool starts_with_geometry_alone(const View& view) {
  return std::ranges::all_of(std::span(view.chain).first(view.prefix_length()),
                             [](const Link& link) {
                               return link.reach == Reach::geometry || link.reach == Reach::output;
                             });
}

}  // namespace

std::string describe(std::span<const View> views, const Placement& placement) {
  std::string start = "host";
  if (placement.decodes_on_device && std::ranges::all_of(views, starts_with_geometry_alone)) {
    start = placement.decodes_on_host ? "host or device" : "device";
  }
  const std::string rest = placement.finishes_on_device ? "device" : start;
  const auto line = [&](const std::string& place, const std::string& what) {
    return text("  ", place,
                std::string(std::max(start.size(), rest.size()) + 2 - place.size(), ' '), what,
                "\n");
  };
  std::string printed =
      text("On ", placement.device, ". Operators joined by + are fused.\n", line(start, "decode"));
  for (const View& view : views) {
    printed += text(view.name, ", ",
                    view.outline.size ? describe(*view.outline.size) : "of any size", ":\n");
    for (const PrintedStage& stage : stages_of(view)) {
      printed += line(stage.in_prefix ? start : rest, stage.operators);
    }
  }
  printed.pop_back();
  return printed;
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Graph& graph) {
  const std::vector<detail::View>& views = detail::GraphData::of(graph).outputs;
  const bool sized =
      std::ranges::all_of(views, [](const auto& view) { return view.outline.size.has_value(); });
  const bool staged = std::ranges::any_of(views, &detail::View::is_staged);
  return out << detail::describe(views, {"a GPU", sized || !staged, true, sized}) << '\n';
}

}  // namespace pinfeed
