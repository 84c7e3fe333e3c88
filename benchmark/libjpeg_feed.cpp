#include <exception>
#include <vector>

#include "benchmark/bare_decoder.h"
#include "benchmark/contenders.h"
#include "benchmark/threaded_feed.h"
#include "pinfeed/error.h"
#include "pinfeed/operators/geometry.h"
#include "plan/plan.h"

namespace pinfeed::bench {
namespace {

struct File {
  std::string name;
  std::vector<std::uint8_t> bytes;
};

bool has_jpeg_header(std::span<const std::uint8_t> bytes) try {
  BareDecoder().read_header(bytes);
  return true;
} catch (const SampleError&) {
  return false;
}

struct CropDecoder {
  void decode(const std::vector<File>& files, std::size_t position) {
    Random random{position};
    const File& file = files[random.below(files.size())];
    try {
      plan.reset(decoder.read_header(file.bytes));
      RandomResizedCrop{kCropSide}.plan(plan, random);
      decoder.decode(plan.region());
    } catch (const SampleError& error) {
      throw SampleError(-1, file.name, "libjpeg-turbo cannot decode it: " + error.reason());
    }
  }

  BareDecoder decoder;
  detail::FullPlan plan;
};

}  // namespace

Contender libjpeg_contender(const Dataset& dataset, const Settings& settings) {
  auto files = std::make_shared<std::vector<File>>();
  Sample sample;
  for (std::size_t i = 0; i < dataset.files(); ++i) {
    dataset.preload(i, sample);
    if (!has_jpeg_header(sample.bytes)) continue;
    files->push_back({dataset.name(i), {sample.bytes.begin(), sample.bytes.end()}});
  }
  if (files->empty()) return absent("libjpeg-turbo", "it takes none of these files");
  const auto open = [files, batch_size = settings.batch_size](std::size_t threads) {
    std::vector<ThreadedFeed::Work> work(threads);
    for (ThreadedFeed::Work& each : work) {
      each = [files, own = std::make_shared<CropDecoder>()](std::size_t position) {
        own->decode(*files, position);
      };
    }
    return std::make_unique<ThreadedFeed>(std::move(work), batch_size, 1);
  };
  return {.name = "libjpeg-turbo",
          .device = Device{}.info().name,
          .open = open,
          .note = bare_note(files->size(), dataset)};
}

}  // namespace pinfeed::bench
