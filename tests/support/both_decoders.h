#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "pinfeed/graph.h"
#include "pinfeed/loader.h"
#include "tests/support/devices.h"
#include "tests/support/jpeg.h"

namespace pinfeed::test {

using Reasons = std::map<std::string, std::uint64_t>;

/// best_routes() without the host.
std::vector<Route> device_routes();

/// Compares the device's JPEG decoder with libjpeg-turbo on the host.
class BothDecoders : public OnRoute {
 protected:
  struct Outcome {
    LoaderStats stats;       ///< of the device's loader
    std::size_t errors = 0;  ///< batches that both refused
  };

  /// Expects each batch of an epoch to have the host's bytes or the host's error. Returns what the
  /// device did. Only the device's loader has the cache.
  Outcome compare(std::vector<Bytes> files, const Graph& graph, LoaderOptions options,
                  int epochs = 1) const;

  /// From `low` to `high`, both included, and the same with every standard library.
  int draw(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  /// Any kind of JPEG that the device decodes.
  JpegSpec draw_spec(Size size);

 private:
  // The same files every time; --gtest_shuffle --gtest_repeat=N tries others, and prints the seeds.
  std::mt19937_64 random_ = std::mt19937_64(
      testing::GTEST_FLAG(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1);
};

}  // namespace pinfeed::test
