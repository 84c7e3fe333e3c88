// Two views of one crop, one of them through an operator that brings its own kernel. The host and
// the device run the same graph, and must give the same bytes.
#include <pinfeed/pinfeed.h>

#include <algorithm>
#include <iostream>

// One text, which the host's compiler and the device's both compile.
PINFEED_KERNEL(fringe, {
  const int dx = arguments[0], dy = arguments[1];
  return pixel_of(red_of(pixel_at(image, x + dx, y + dy)), green_of(pixel_at(image, x, y)),
                  blue_of(pixel_at(image, x - dx, y - dy)));
});

// Moves red and blue apart, as a cheap lens does.
struct RandomFringe {
  static constexpr std::string_view name = "RandomFringe";
  int max_shift = 3;

  // Once, when the graph is built.
  void outline(pinfeed::Outline& outline) const {
    if (max_shift < 0) throw std::invalid_argument("max_shift must not be negative");
    outline.uses(fringe);
  }
  // For each sample. Chance comes from `random` alone, so that a seed repeats.
  void plan(pinfeed::Plan& plan, pinfeed::Random& random) const {
    const int dx = random.between(-max_shift, max_shift);
    const int dy = random.between(-max_shift, max_shift);
    plan.apply(fringe, {dx, dy});
  }
};

pinfeed::Graph two_views() {
  const pinfeed::Normalize normalize{pinfeed::IMAGENET_MEAN, pinfeed::IMAGENET_STD};
  pinfeed::Graph graph;
  // Both views start from this node, so they show the same crop and flip.
  const pinfeed::Node crop =
      graph.input().then(pinfeed::RandomResizedCrop{96}).then(pinfeed::RandomHorizontalFlip{});
  graph.output("weak", crop.then(normalize));
  graph.output("strong", crop.then(pinfeed::RandAugment{}).then(RandomFringe{}).then(normalize));
  return graph;
}

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw std::invalid_argument("usage: views IMAGE_FOLDER [DEVICE]");
  // "opencl" is the first GPU, or else a CPU's driver.
  const auto device = pinfeed::Device::open(argc == 3 ? argv[2] : "opencl");
  const pinfeed::Graph graph = two_views();
  std::cout << "Device: " << device.info().name << '\n' << graph << '\n';

  const auto source = pinfeed::image_folder(argv[1]);
  pinfeed::Loader on_host(source, graph, {.batch_size = 32, .seed = 7});
  pinfeed::Loader on_device(source, graph, {.batch_size = 32, .seed = 7, .device = device});

  pinfeed::Epoch reference = on_host.next_epoch();
  for (const pinfeed::Batch& batch : on_device) {
    const pinfeed::Batch expected = reference.next().value();
    for (const std::string view : {"weak", "strong"}) {
      if (!std::ranges::equal(batch[view].host(), expected[view].host())) {
        throw std::runtime_error("the host and the device differ in the view " + view);
      }
    }
  }
  std::cout << "The host and the device gave the same bytes for both views of " << source->size()
            << " images.\n";
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
