#include "plan/recorded.h"

#include <numeric>

#include "decoders/look_over.h"
#include "loader/recording/recorded_source.h"
#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test {
namespace {

using detail::RecordedStep;

constexpr int kFiles = 6;
const Size kOutput{12, 20};

double number(auto value) { return static_cast<int>(value); }

/// Every file is resized to kOutput and then flipped.
detail::Recording resized_and_flipped(const MemorySource& source) {
  const std::vector<double> steps{number(RecordedStep::resize), number(kOutput.width),
                                  number(kOutput.height), number(Interpolation::bicubic),
                                  number(RecordedStep::flip_horizontally)};
  detail::Recording recording;
  for (std::size_t i = 0; i < source.size(); ++i) {
    recording.files.emplace_back(source.files[i]);
    recording.plans.push_back(static_cast<double>(steps.size()));
    recording.plans.insert(recording.plans.end(), steps.begin(), steps.end());
  }
  return recording;
}

Bytes images_of_one_epoch(Loader& loader) {
  Bytes images;
  for (const Batch& batch : loader) {
    std::ranges::copy(values(batch["image"]), std::back_inserter(images));
  }
  return images;
}

class RecordedPlans : public OnRoute {};
INSTANTIATE_TEST_SUITE_P(, RecordedPlans, testing::ValuesIn(best_routes()), route_name);

TEST_P(RecordedPlans, GiveWhatTheSameOperatorsGiveAlsoAfterARest) {
  const auto files = noise_source(kFiles);
  LoaderOptions options{.batch_size = kFiles, .fields = {"image"}};
  options.device = device;
  options.dtype = DType::uint8;
  Loader drawn(files, {Resize{kOutput, Interpolation::bicubic}, RandomHorizontalFlip{1}}, options);
  const Bytes expected = images_of_one_epoch(drawn);
  ASSERT_EQ(expected.size(), kFiles * 3 * kOutput.height * kOutput.width);

  std::vector<float> levels(std::size_t{3} * 256);
  for (auto channel = levels.begin(); channel != levels.end(); channel += 256) {
    std::iota(channel, channel + 256, 0.0F);
  }
  const auto source = std::make_shared<detail::RecordedSource>(1, 4096, false);
  options.sampler = ExternalSampler{"recorded"};
  Loader recorded(source, {detail::RecordedView{kOutput, levels}}, options);
  for (std::uint64_t epoch = 0; epoch < 2; ++epoch) {
    recorded.set_order(epoch, {source->add(epoch, resized_and_flipped(*files))});
    EXPECT_TRUE(images_of_one_epoch(recorded) == expected) << "epoch " << epoch;
    ASSERT_TRUE(recorded.rest());
    source->forget(epoch);
  }
}

TEST(LookOver, VouchesOnlyForAWholeFile) {
  Bytes file = make_jpeg({.size = kOutput});
  EXPECT_EQ(detail::look_over(file), kOutput);
  file.resize(file.size() - 40);
  EXPECT_EQ(detail::look_over(file), std::nullopt);
}

}  // namespace
}  // namespace pinfeed::test
