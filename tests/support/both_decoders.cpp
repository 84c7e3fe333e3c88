#include "tests/support/both_decoders.h"

#include <algorithm>
#include <array>
#include <utility>

#include "pinfeed/error.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test {
namespace {

struct BatchOrError {
  Batch batch;
  std::string error;
};

BatchOrError next_or_error(Epoch& epoch) {
  try {
    return {epoch.next().value(), {}};
  } catch (const SampleError& error) {
    return {{}, error.what()};
  }
}

void expect_same_rows(const Batch& actual, const Batch& expected, std::size_t first_sample) {
  for (const Batch::Field& field : expected.fields) {
    ASSERT_EQ(actual[field.name].shape(), expected[field.name].shape());
    const Bytes ours = values(actual[field.name]);
    const Bytes theirs = values(expected[field.name]);
    const std::size_t bytes = theirs.size() / expected.size;
    for (std::size_t row = 0; row < expected.size; ++row) {
      EXPECT_TRUE(std::equal(&ours[row * bytes], &ours[row * bytes] + bytes, &theirs[row * bytes]))
          << "'" << field.name << "' of sample " << first_sample + row;
    }
  }
}

}  // namespace

std::vector<Route> device_routes() {
  std::vector<Route> routes = best_routes();
  std::erase_if(routes, [](const Route& route) { return route.device == Device().info().id; });
  return routes;
}

BothDecoders::Outcome BothDecoders::compare(std::vector<Bytes> files, const Graph& graph,
                                            LoaderOptions options, int epochs) const {
  const auto source = std::make_shared<MemorySource>(std::move(files));
  const Cache cache = std::exchange(options.cache, {});
  options.threads = 2;
  options.tuning = Tuning::off;
  options.decode = Decode::host;
  Loader on_host(source, graph, options);
  options.device = device;
  options.transfer = transfer;
  options.decode = device.is_host() ? Decode::host : Decode::device;
  options.cache = cache;
  Loader on_device(source, graph, options);

  Outcome outcome;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    SCOPED_TRACE("epoch " + std::to_string(epoch));
    Epoch host_epoch = on_host.next_epoch();
    Epoch device_epoch = on_device.next_epoch();
    for (std::size_t first = 0; first < source->size(); first += options.batch_size) {
      const BatchOrError expected = next_or_error(host_epoch);
      const BatchOrError actual = next_or_error(device_epoch);
      EXPECT_EQ(actual.error, expected.error) << "in the batch from sample " << first;
      if (!expected.error.empty()) ++outcome.errors;
      if (actual.error.empty()) expect_same_rows(actual.batch, expected.batch, first);
    }
  }
  outcome.stats = on_device.stats();
  return outcome;
}

JpegSpec BothDecoders::draw_spec(Size size) {
  JpegSpec spec{.size = size, .seed = random_()};
  spec.space = draw(0, 4) == 0 ? Space::gray : Space::ycbcr;
  spec.across = draw(1, 2);
  spec.down = draw(1, 2);
  // Some cameras write 4:2:2 as 2x2 over 1x2. Both doubled would be more blocks than an MCU holds.
  if (draw(0, 5) == 0) spec.chroma_down = spec.down;
  if (draw(0, 5) == 0 && spec.chroma_down == 1) spec.chroma_across = spec.across;
  spec.restart = draw(0, 1) == 0 ? 0 : draw(1, 1 << draw(0, 7));
  spec.orientation = draw(1, 8);
  spec.content =
      std::array{Content::noise, Content::noise, Content::smooth, Content::flat}[draw(0, 3)];
  spec.quality = std::clamp(draw(-4, 110), 1, 100);  // the ends are where faults are likeliest
  spec.optimize = draw(0, 1) == 1;
  spec.table_pairs = draw(1, 3);
  return spec;
}

}  // namespace pinfeed::test
