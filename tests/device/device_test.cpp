#include "pinfeed/device.h"

#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "pinfeed/error.h"
#include "tests/support/devices.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return value == nullptr ? "" : value;
}

TEST(Machine, HasTheDevicesThatTheRunRequires) {
  const bool require_gpu = variable("PINFEED_REQUIRE_GPU") == "1";
  bool has_opencl = false;
  for (const DeviceInfo& info : tested_devices()) {
    has_opencl = has_opencl || info.kind == DeviceKind::opencl;
    if (require_gpu && info.kind != DeviceKind::cpu) {
      EXPECT_TRUE(info.is_gpu) << info.id << " is " << info.name;
    }
  }
  if (has_opencl) return;
  if (require_gpu || !variable("CI").empty()) FAIL() << "there is no OpenCL device";
  GTEST_SKIP() << "there is no OpenCL device, so the device tests run on the host alone";
}

TEST(Devices, ListTheHostFirst) {
  const DeviceInfo host = devices().at(0);
  EXPECT_EQ(host.id, "cpu");
  EXPECT_EQ(host.transfers, std::vector{Transfer::host});
  EXPECT_TRUE(Device().is_host());
}

TEST(Devices, OpenByTheirIds) {
  for (const DeviceInfo& info : tested_devices()) {
    EXPECT_EQ(Device::open(info.id).info().name, info.name);
  }
}

TEST(Devices, AutoIsAGpuIfThereIsOneAndElseTheHost) {
  bool has_gpu = false;
  for (const DeviceInfo& info : devices()) has_gpu = has_gpu || info.is_gpu;
  const Device chosen = Device::open("auto");
  EXPECT_TRUE(has_gpu ? chosen.info().is_gpu : chosen.is_host());
}

TEST(Devices, AMissingOrMisspeltOneIsNamed) {
  EXPECT_TRUE(throws<DeviceError>("opencl:99", [] { Device::open("opencl:99"); }));
  for (const char* id : {"tpu", "opencl:x", "opencl:-1", "opencl:"}) {
    EXPECT_TRUE(throws<std::invalid_argument>(id, [&] { Device::open(id); })) << id;
  }
}

using Queues = OnRoute;
INSTANTIATE_TEST_SUITE_P(, Queues, testing::ValuesIn(best_routes()), route_name);

TEST_P(Queues, OnlyOpenClHasOpenClHandles) {
  if (!on_opencl()) {
    EXPECT_THROW(device.opencl_queue(), std::logic_error);
    EXPECT_THROW(device.opencl_context(), std::logic_error);
    return;
  }
  const Device other = device.with_new_queue();
  EXPECT_EQ(other.opencl_context(), device.opencl_context());
  EXPECT_NE(other.opencl_queue(), device.opencl_queue());
}

}  // namespace
}  // namespace pinfeed::test
