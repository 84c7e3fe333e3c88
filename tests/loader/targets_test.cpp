// The Python tests compare targets with their references. These are about the C++ interface.
#include "pinfeed/pinfeed.h"
#include "tests/support/annotated_source.h"
#include "tests/support/devices.h"

namespace pinfeed::test::targets {
namespace {

/// An operator from outside the library, which knows nothing of targets.
struct ZoomIn {
  static constexpr std::string_view name = "ZoomIn";
  void outline(Outline& outline) const { outline.size = 24; }
  void plan(Plan& plan, Random& /*random*/) const {
    plan.crop({2, 1, 12, 12});
    plan.resize(24, Interpolation::bilinear);
  }
};

template <class T>
std::vector<T> square_with(Rect part, T inside) {
  std::vector<T> square(Size(24).area());
  for (int y = part.y; y < part.y + part.height; ++y) {
    std::fill_n(&square[y * 24 + part.x], part.width, inside);
  }
  return square;
}

using Targets = OnRoute;
INSTANTIATE_TEST_SUITE_P(, Targets, testing::ValuesIn(every_route()), route_name);

TEST_P(Targets, FollowAnOperatorThatDoesNotKnowOfThem) {
  Loader loader(std::make_shared<AnnotatedSource>(std::vector<Size>(9, {20, 30})), {ZoomIn{}},
                {.batch_size = 1,
                 .fields = {"mask", "boxes", "instances", "keypoints", "transform"},
                 .device = device,
                 .transfer = transfer,
                 .threads = 3});
  const Rect moved{4, 4, 12, 16};
  std::size_t seen = 0;
  for (const Batch& batch : loader) {
    seen += batch.size;
    EXPECT_EQ(values<std::int64_t>(batch["mask"]), square_with<std::int64_t>(moved, 7));
    EXPECT_EQ(values(batch.list("instances").at(0)), square_with<std::uint8_t>(moved, 1));
    EXPECT_EQ(values<float>(batch.list("boxes").at(0)), (std::vector<float>{4, 4, 16, 20}));
    EXPECT_EQ(values<float>(batch.list("keypoints").at(0)), (std::vector<float>{4, 4, 2}));
    EXPECT_EQ(values<float>(batch["transform"]), (std::vector<float>{2, 0, -4, 0, 2, -2, 0, 0, 1}));
  }
  EXPECT_EQ(seen, 9U);
}

TEST_P(Targets, AreListedWhenTheLoaderIsDescribed) {
  const Loader loader(std::make_shared<AnnotatedSource>(std::vector<Size>(1, {20, 30})), {ZoomIn{}},
                      {.batch_size = 1, .device = device, .decode = Decode::host});
  const std::string lines =
      device.is_host() ? "  host  mask\n  host  boxes" : "  device  mask\n  host    boxes";
  EXPECT_TRUE(loader.describe().ends_with("targets, which follow image:\n" + lines))
      << loader.describe();
}

}  // namespace
}  // namespace pinfeed::test::targets
