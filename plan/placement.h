#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/view.h"

namespace pinfeed::detail {

/// Why the host decodes a sample. LoaderStats::host_reasons explains each.
enum class HostReason { requested, keeping_up, device, format, transforms, no_room, flagged };
constexpr std::array<std::string_view, 7> kHostReasonNames{
    "requested", "keeping_up", "device", "format", "transforms", "no_room", "flagged"};

/// What runs where, and why. It is decided once, when a loader is made. The batch writer follows
/// it, and `describe` and the report read it.
struct Placement {
  struct Target {
    std::string name;
    bool on_device;
  };

  /// The device's name.
  std::string device;
  /// Whether a device writes the batch, and runs what follows each view's last crop or resize.
  bool has_device = false;
  /// Why the host decodes every sample and brings it to its views' sizes, if it does.
  std::optional<HostReason> host_only;
  /// Whether the host does that for any sample that it has time for, which spares the GPU.
  bool host_helps = false;
  /// The first operator that only the host can run. The host decodes each sample that gets it.
  std::optional<std::string> host_operator{};
  /// The fields that follow the first view, such as masks and boxes.
  std::vector<Target> targets{};

  void note_operators(std::span<const View> views);
  /// The stages of each view: what is fused, and where it runs. Then the targets.
  std::string describe(std::span<const View> views) const;
};

}  // namespace pinfeed::detail
