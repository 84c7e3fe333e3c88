#include "tests/support/devices.h"

#include <map>

namespace pinfeed::test {

std::vector<DeviceInfo> tested_devices() {
  std::vector<DeviceInfo> firsts;
  for (const DeviceInfo& info : devices()) {
    if (firsts.empty() || firsts.back().kind != info.kind) firsts.push_back(info);
  }
  return firsts;
}

std::vector<Route> every_route() {
  std::vector<Route> routes;
  for (const DeviceInfo& info : tested_devices()) {
    for (const Transfer transfer : info.transfers) routes.push_back({info.id, transfer});
  }
  return routes;
}

std::vector<Route> best_routes() {
  std::vector<Route> routes;
  for (const DeviceInfo& info : tested_devices()) routes.push_back({info.id, info.transfers.at(0)});
  return routes;
}

std::string route_name(const testing::TestParamInfo<Route>& info) {
  const std::string& id = info.param.device;
  return id.substr(0, id.find(':')) + "_" + std::string(name_of(info.param.transfer));
}

OnRoute::OnRoute() : transfer(GetParam().transfer) {
  // Opening a GPU takes a large share of a second. Never freed: drivers may unload first at exit.
  static auto& opened = *new std::map<std::string, Device>;
  const std::string& id = GetParam().device;
  if (!opened.contains(id)) opened.emplace(id, Device::open(id));
  device = opened.at(id).with_new_queue();
}

}  // namespace pinfeed::test
