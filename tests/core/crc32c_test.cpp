#include "core/hashing/crc32c.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace pinfeed::detail {
namespace {

std::uint32_t crc_bit_by_bit(std::string_view bytes, std::uint32_t before) {
  std::uint32_t state = ~before;
  for (const unsigned char byte : bytes) {
    state ^= byte;
    for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ ((state & 1) != 0 ? 0x82f63b78 : 0);
  }
  return ~state;
}

TEST(Crc32c, GivesTheStandardCheckValue) { EXPECT_EQ(crc32c("123456789"), 0xe3069283); }

TEST(Crc32c, AgreesWithTheDefinitionAtAnyLengthAlignmentAndStart) {
  std::mt19937 random(1);
  for (std::size_t size = 0; size < 300'000; size += size < 1600 ? 1 : size / 16) {
    const std::size_t skipped = random() % 64;
    std::vector<char> buffer(skipped + size);  // no longer, so that a sanitizer sees an overrun
    for (char& byte : buffer) byte = static_cast<char>(random());
    const std::string_view bytes(buffer.data() + skipped, size);
    const auto before = static_cast<std::uint32_t>(random());
    const std::uint32_t expected = crc_bit_by_bit(bytes, before);
    ASSERT_EQ(crc32c(bytes, before), expected) << size;
  }
}

}  // namespace
}  // namespace pinfeed::detail
