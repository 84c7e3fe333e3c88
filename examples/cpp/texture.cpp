// Hands each batch to a kernel that samples it, as one OpenCL image for each sample. The kernel
// halves the images with the sampler's bilinear filter, and the host checks it against 2 x 2 means.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <pinfeed/pinfeed.h>

#include <CL/opencl.hpp>
#include <cmath>
#include <iostream>

constexpr int SIDE = 32, HALF = SIDE / 2;

constexpr const char* KERNEL = R"(
constant sampler_t bilinear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void halve(read_only image2d_t from, write_only image2d_t to) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, bilinear, convert_float2(2 * at + 1)));
})";

// Both tensors are NCHW, so each is a stack of rows.
void check(const pinfeed::Tensor& whole, const pinfeed::Tensor& halved) {
  const auto in = whole.host_as<std::uint8_t>();
  const auto out = halved.host_as<float>();
  for (std::size_t i = 0; i < out.size(); ++i) {
    const std::size_t corner = i / HALF * 2 * SIDE + i % HALF * 2;
    const int sum = in[corner] + in[corner + 1] + in[corner + SIDE] + in[corner + SIDE + 1];
    // Texture units filter with few bits, so allow one level.
    if (!(std::abs(out[i] * 255 - sum / 4.0) <= 1)) throw std::runtime_error("a pixel is wrong");
  }
}

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: texture IMAGE_FOLDER");
  const auto device = pinfeed::Device::open("opencl");  // the first GPU, or else a CPU's driver
  std::cout << "Device: " << device.info().name << '\n';
  const cl::Context context(device.opencl_context(), /*retainObject=*/true);
  cl::CommandQueue queue(device.opencl_queue(), /*retainObject=*/true);
  cl::KernelFunctor<cl::Image2D, cl::Image2D> halve(cl::Program(context, KERNEL, true), "halve");

  pinfeed::Loader loader(pinfeed::image_folder(argv[1]), {pinfeed::RandomResizedCrop{SIDE}},
                         {.batch_size = 16, .device = device});
  pinfeed::BufferPool pool(device);
  std::size_t samples = 0;
  for (const pinfeed::Batch& batch : loader) {
    // Images go back to the pool at the end of the step, and are reused after its kernels.
    const std::vector<pinfeed::Image2D> inputs = pinfeed::to_images(pool, batch["image"]);
    std::vector<pinfeed::Image2D> outputs;
    for (const pinfeed::Image2D& input : inputs) {
      const pinfeed::Image2D& output = outputs.emplace_back(pool, HALF, pinfeed::DType::float32);
      halve({queue, cl::NDRange(HALF, HALF)}, cl::Image2D(input.cl_image(), true),
            cl::Image2D(output.cl_image(), true));
    }
    const pinfeed::Tensor halved(pool, {{std::ssize(outputs), 3, HALF, HALF}});
    pinfeed::copy_from_images(outputs, halved);

    check(batch["image"], halved);
    samples += batch.size;
  }
  std::cout << samples << " samples were halved with " << pool.usage().allocations
            << " allocations, and every pixel is right.\n";
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
