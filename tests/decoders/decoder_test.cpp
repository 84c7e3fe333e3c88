#include "pinfeed/decoder.h"

#include <gtest/gtest.h>

#include <string>

#include "pinfeed/check.h"
#include "pinfeed/error.h"
#include "pinfeed/loader.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

/// 'T', height, width, orientation, then each pixel's red.
struct ToyDecoder : Decoder {
  std::optional<ImageHeader> read_header(const ImageFile& file) const override {
    if (file.bytes.size() < 4 || file.bytes[0] != 'T') return {};
    return ImageHeader{"TOY", {file.bytes[1], file.bytes[2]}, file.bytes[3]};
  }
  void decode(const ImageFile& file, const ImageHeader& header, ImageView image) const override {
    if (file.bytes.size() < 4 + header.size.area()) throw SampleError("the toy is short");
    for (int y = 0; y < image.size.height; ++y) {
      std::copy_n(&file.bytes[4 + y * image.size.width], image.size.width, image.row(y));
    }
  }
};

DecodeOptions with_toys() { return {.decoders = {std::make_shared<ToyDecoder>()}}; }
Bytes toy_on_its_side() { return {'T', 2, 3, 6, 1, 2, 3, 4, 5, 6}; }

TEST(Decoder, AUsersFormatIsLoadedUpright) {
  Loader loader(std::make_shared<MemorySource>(std::vector<Bytes>{toy_on_its_side()}), Graph(),
                {.batch_size = 1, .decoders = with_toys().decoders});
  Bytes red = values((*loader.begin())["image"]);
  red.resize(6);
  EXPECT_EQ(red, (Bytes{4, 1, 5, 2, 6, 3}));
}

TEST(Decoder, ItsHeaderIsCheckedBeforeItDecodes) {
  ImageBuffer buffer;
  DecodeOptions options = with_toys();
  options.max_pixels = 99;
  const auto refused = [&](std::string_view words, const Bytes& file) {
    return throws<SampleError>(words, [&] { decode(file, buffer, options); });
  };
  EXPECT_TRUE(refused("max_pixels", {'T', 10, 10, 1}));
  EXPECT_TRUE(refused("0 high", {'T', 0, 10, 1}));
  EXPECT_TRUE(refused("the toy is short", {'T', 9, 11, 1}));
  EXPECT_TRUE(refused("known format", {'U', 1, 1, 1, 1}));
}

/// Run under AddressSanitizer, this also shows that libpng's errors leak nothing.
TEST(Decoder, APngIsReadOrRefusedWithNoOtherDecoder) {
  using namespace std::string_view_literals;
  // One gray pixel of level 7, in a stored block.
  const std::string_view file =
      "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0\x3a\x7e\x9b\x55"
      "\0\0\0\x09IDAT\x78\1\1\2\0\xfd\xff\0\7"sv;
  Bytes png(file.begin(), file.end());
  ImageBuffer buffer;
  EXPECT_EQ(*decode(png, buffer).data & 0xffffff, 0x070707U);
  png[png.size() - 2] = 9;
  EXPECT_TRUE(throws<SampleError>("filter", [&] { decode(png, buffer); }));
}

TEST(Check, CountsGoodSamplesAndListsBadOnesInOrder) {
  const auto source = noise_source(40);
  source->files[3] = source->files[30] = toy_on_its_side();
  source->files[7].resize(source->files[7].size() - 20);
  source->files[21].clear();
  std::size_t done = 0;
  const CheckReport report = check(
      *source, {.threads = 4, .decoding = with_toys(), .progress = [&](auto n) { done = n; }});
  EXPECT_EQ(done, 40U);
  EXPECT_EQ(report.good, 38U);
  EXPECT_EQ(report.formats, (std::map<std::string, std::size_t>{{"JPEG", 36}, {"TOY", 2}}));
  EXPECT_EQ(report.sizes.at(0).size, Size(3, 2));
  EXPECT_EQ(report.labels.size(), 38U);
  ASSERT_EQ(report.bad.size(), 2U);
  EXPECT_EQ(report.bad[0].name, "memory-7");
  EXPECT_EQ(report.bad[1].reason, "the file is empty");
}

TEST(Check, FailingStorageIsNoBadSample) {
  const auto source = noise_source(9);
  source->on_read = [](std::size_t index) {
    if (index == 5) throw SourceError("the disk is gone");
  };
  EXPECT_TRUE(throws<SourceError>("disk", [&] { check(*source, {.threads = 3}); }));
}

}  // namespace
}  // namespace pinfeed::test
