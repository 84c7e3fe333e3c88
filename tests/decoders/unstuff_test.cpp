#include "decoders/jpeg/scan/unstuff.h"

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <algorithm>
#include <random>

#include "tests/support/jpeg.h"

namespace pinfeed::test {
namespace {

/// Stuffs `plain` as an encoder does, appends `ending`, and expects `plain` back.
void expect_unstuffed(const Bytes& plain, const Bytes& ending) {
  Bytes stuffed;
  for (const std::uint8_t byte : plain) {
    stuffed.push_back(byte);
    if (byte == 0xff) stuffed.push_back(0);
  }
  const std::size_t before_ending = stuffed.size();
  stuffed.insert(stuffed.end(), ending.begin(), ending.end());
  stuffed.shrink_to_fit();  // so that AddressSanitizer sees a read past the end

  constexpr std::uint8_t kUntouched = 0xa5;
  constexpr int kGuardBytes = 64;
  Bytes out(plain.size() + detail::kUnstuffOverrun + kGuardBytes, kUntouched);
  const detail::Unstuffed result = detail::unstuff(stuffed, out.data());
  ASSERT_EQ(result.read, before_ending);
  ASSERT_EQ(result.written, plain.size());
  ASSERT_TRUE(std::equal(plain.begin(), plain.end(), out.begin()));
  ASSERT_EQ(std::count(out.end() - kGuardBytes, out.end(), kUntouched), kGuardBytes);
}

TEST(Unstuff, UndoesStuffingUpToAMarkerOnEveryTarget) {
  Bytes marker_and_more(200, 0x11);
  marker_and_more[0] = 0xff;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(1);
    for (std::size_t length = 0; length < 200 && !HasFailure(); ++length) {
      for (const unsigned one_in : {1, 3, 40, 1000}) {
        SCOPED_TRACE(testing::Message() << hwy::TargetName(target) << ", " << length << " bytes");
        Bytes plain(length);
        for (std::uint8_t& byte : plain) byte = random() % one_in == 0 ? 0xff : random() % 4 * 63;
        for (const Bytes& ending :
             {Bytes{}, Bytes{0xff}, Bytes{0xff, 0xd9}, Bytes{0xff, 0xff, 0}, marker_and_more}) {
          expect_unstuffed(plain, ending);
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace pinfeed::test
