#include <gtest/gtest.h>

#include <iostream>

#include "tests/support/devices.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (const pinfeed::DeviceInfo& info : pinfeed::test::tested_devices()) {
    std::cout << "device " << info.id << ": " << info.name << (info.is_gpu ? " (GPU)\n" : "\n");
  }
  return RUN_ALL_TESTS();
}
