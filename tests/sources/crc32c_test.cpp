#include "sources/index/crc32c.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace pinfeed::detail {
namespace {

TEST(Crc32c, GivesTheStandardCheckValue) {
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(crc32c_by_table("123456789"), 0xe3069283);
}

TEST(Crc32c, TheInstructionAgreesWithTheTableAtAnyLengthAndSplit) {
  std::mt19937 random(1);
  std::string bytes(20'000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  for (std::size_t size = 0; size < bytes.size() - 8; size += 61) {
    const std::string_view all = std::string_view(bytes).substr(size % 8, size);
    EXPECT_EQ(crc32c(all.substr(size / 3), crc32c(all.substr(0, size / 3))), crc32c_by_table(all));
  }
}

}  // namespace
}  // namespace pinfeed::detail
