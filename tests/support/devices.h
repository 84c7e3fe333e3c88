#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "pinfeed/device.h"

namespace pinfeed::test {

/// The host, and the first device of every other back end.
std::vector<DeviceInfo> tested_devices();

/// A device and one of the transfers that it offers.
struct Route {
  std::string device;
  Transfer transfer;

  friend std::ostream& operator<<(std::ostream& out, const Route& route) {
    return out << route.device << " by " << name_of(route.transfer);
  }
};

std::vector<Route> every_route();
/// One for each device.
std::vector<Route> best_routes();
std::string route_name(const testing::TestParamInfo<Route>& info);

/// Gives each test a queue of its own, in a context that all tests share.
class OnRoute : public testing::TestWithParam<Route> {
 protected:
  OnRoute();
  bool on_opencl() const { return device.info().kind == DeviceKind::opencl; }

  Device device;
  Transfer transfer;
};

}  // namespace pinfeed::test
