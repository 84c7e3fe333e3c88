// A training loop in the program's own OpenCL context. CLBlast reads each batch where the loader
// wrote it. The model is a toy, made for the patterns that `make demo` generates.
//
// A sample is a gray strip, 8 pixels wide, so its 8 x 8 patches follow each other in memory and a
// batch is already a matrix with a patch in each row. Each class has its own filters, and scores an
// image by how strongly they respond.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <pinfeed/pinfeed.h>

#include <CL/opencl.hpp>
#include <array>
#include <iostream>
#include <string>
#include <vector>

// After opencl.hpp, which chooses the OpenCL version.
#include <clblast.h>

constexpr int SIDE = 8, PIXELS = SIDE * SIDE;  // of a patch
constexpr int PATCHES = 8;                     // in an image
constexpr int FILTERS = 16;                    // for each class
constexpr int EPOCHS = 5;
constexpr float LEARNING_RATE = 0.1F;
constexpr double REQUIRED_ACCURACY = 0.9;

// One work-item takes one image's responses, [patch][class][filter], and replaces them with the
// gradient of the softmax loss. Every fifth image is held out: it is tallied, and has no gradient.
constexpr const char* KERNEL = R"(
kernel void score(global float* responses, global const long* labels, global const long* indices,
                  global int* tally) {
  const int image = get_global_id(0), count = PATCHES * CLASSES * FILTERS;
  global float* own = responses + image * count;

  float scores[CLASSES] = {0}, total = 0;
  for (int i = 0; i < count; ++i) scores[i / FILTERS % CLASSES] += fabs(own[i]) / PATCHES;
  int best = 0;
  for (int c = 0; c < CLASSES; ++c) best = scores[c] > scores[best] ? c : best;
  for (int c = 0; c < CLASSES; ++c) total += exp(scores[c] - scores[best]);

  const bool held_out = indices[image] % 5 == 0;
  if (held_out) atomic_inc(&tally[best == labels[image] ? 0 : 1]);
  for (int i = 0; i < count; ++i) {
    const int c = i / FILTERS % CLASSES;
    const float error = exp(scores[c] - scores[best]) / total - (c == labels[image]);
    own[i] = held_out ? 0 : error * sign(own[i]) / PATCHES;
  }
})";

void check(clblast::StatusCode status) {
  if (status == clblast::StatusCode::kSuccess) return;
  throw std::runtime_error("CLBlast failed with status " +
                           std::to_string(static_cast<int>(status)));
}

// Returns the last epoch's accuracy on the held-out images.
double train(pinfeed::Loader& loader, std::size_t classes, cl::CommandQueue& queue) {
  const auto context = queue.getInfo<CL_QUEUE_CONTEXT>();
  const cl::Program program(context, KERNEL);
  program.build(("-DPATCHES=" + std::to_string(PATCHES) + " -DFILTERS=" + std::to_string(FILTERS) +
                 " -DCLASSES=" + std::to_string(classes))
                    .c_str());
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer> score(program, "score");

  const std::size_t columns = classes * FILTERS;
  std::vector<float> initial(PIXELS * columns);
  pinfeed::Random random({0});
  for (float& weight : initial) weight = static_cast<float>(random.uniform(-0.02, 0.02));
  const cl::Buffer weights(queue, initial.begin(), initial.end(), /*readOnly=*/false);
  const cl::Buffer responses(context, CL_MEM_READ_WRITE,
                             loader.options().batch_size * PATCHES * columns * sizeof(float));

  double accuracy = 0;
  for (int epoch = 0; epoch < EPOCHS; ++epoch) {
    std::array<cl_int, 2> counts{};  // right and wrong
    const cl::Buffer tally(queue, counts.begin(), counts.end(), /*readOnly=*/false);

    // A step only queues work. The batch's memory is reused after that work is done.
    for (const pinfeed::Batch& batch : loader) {
      using clblast::Gemm;
      using enum clblast::Layout;
      using enum clblast::Transpose;
      cl_mem patches = batch["image"].cl_buffer();
      const std::size_t rows = batch.size * PATCHES;

      // responses = patches * weights
      check(Gemm(kRowMajor, kNo, kNo, rows, columns, PIXELS, 1.0F, patches, 0, PIXELS, weights(), 0,
                 columns, 0.0F, responses(), 0, columns, &queue()));
      score({queue, cl::NDRange(batch.size)}, responses,
            cl::Buffer(batch["label"].cl_buffer(), true),
            cl::Buffer(batch["index"].cl_buffer(), true), tally);
      // weights -= rate * transpose(patches) * gradient
      check(Gemm(kRowMajor, kYes, kNo, PIXELS, columns, rows, -LEARNING_RATE / batch.size, patches,
                 0, PIXELS, responses(), 0, columns, 1.0F, weights(), 0, columns, &queue()));
    }

    cl::copy(queue, tally, counts.begin(), counts.end());
    const auto [right, wrong] = counts;
    accuracy = static_cast<double>(right) / (right + wrong);
    std::cout << "epoch " << epoch << ": right on " << right << " of " << right + wrong
              << " held-out images" << std::endl;
  }
  check(clblast::ClearCache());  // while the driver is still there to release its programs
  return accuracy;
}

// The first GPU, or else a CPU's driver. pinfeed also finds NVIDIA's driver where it is not
// registered with the ICD loader, as in many containers.
cl::Device find_hardware() {
  const auto found = pinfeed::Device::open("opencl");
  return cl::CommandQueue(found.opencl_queue(), true).getInfo<CL_QUEUE_DEVICE>();
}

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: train IMAGE_FOLDER");
  const auto source = pinfeed::image_folder(argv[1]);
  const std::size_t classes = source->classes().size();
  if (classes < 2) throw std::invalid_argument("training takes two or more class folders");

  const cl::Device hardware = find_hardware();
  const cl::Context context(hardware);
  cl::CommandQueue queue(context, hardware);
  std::cout << "Device: " << hardware.getInfo<CL_DEVICE_NAME>() << std::endl;

  const pinfeed::Graph graph{pinfeed::Resize{PATCHES * SIDE},
                             pinfeed::RandomCrop{{PATCHES * SIDE, SIDE}},
                             pinfeed::RandomHorizontalFlip{}, pinfeed::Normalize{{0.5}, {0.25}}};
  pinfeed::Loader loader(source, graph,
                         {.batch_size = 30,
                          .shuffle = true,
                          .fields = {"image", "label", "index"},
                          .color = pinfeed::Color::gray,
                          .device = pinfeed::Device::adopt(queue())});

  if (train(loader, classes, queue) < REQUIRED_ACCURACY) {
    throw std::runtime_error("it did not learn the classes");
  }
  std::cout << "It learned the " << classes << " classes.\n";
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
