#include "core/files/cache.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <iterator>
#include <string>

namespace pinfeed::test {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe)
TEST(Cache, AFullDiskLeavesTheOldEntryAndNoDraft) {
  namespace fs = std::filesystem;
  std::string folder = fs::temp_directory_path() / "pinfeed-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const std::string before = detail::cache_folder();
  setenv("PINFEED_CACHE", folder.c_str(), 1);
  detail::cache_store("kernels", "key", "old");

  rlimit usual{};  // this limit stops root too
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  detail::cache_store("kernels", "key", std::string(1000, 'x'));
  detail::cache_store("kernels", "other", std::string(100'000, 'x'));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(detail::cache_load("kernels", "key"), "old");
  EXPECT_EQ(detail::cache_load("kernels", "other"), std::nullopt);
  EXPECT_EQ(std::distance(fs::directory_iterator(fs::path(folder) / "kernels"), {}), 1);
  setenv("PINFEED_CACHE", before.c_str(), 1);
  fs::remove_all(folder);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace pinfeed::test
