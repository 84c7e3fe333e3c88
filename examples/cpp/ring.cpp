// The ring alone: a thread fills pinned slots with numbers, and a kernel adds the slots up.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <pinfeed/circular_buffer.h>

#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>
#include <thread>
#include <vector>

constexpr cl_uint SLOTS = 100;
constexpr cl_uint NUMBERS = 1 << 18;  // in each slot

constexpr const char* KERNEL = R"(
kernel void add(global const uint* slot, global uint* sums) {
  sums[get_global_id(0)] += slot[get_global_id(0)];
})";

// Slot n counts up from n. The ring holds the producer back while all its slots are full.
void produce(pinfeed::CircularBuffer& ring) {
  for (cl_uint n = 0; n < SLOTS; ++n) {
    auto slot = ring.acquire();
    if (!slot) return;  // the reader cancelled
    auto* numbers = reinterpret_cast<cl_uint*>(slot->bytes().data());
    std::iota(numbers, numbers + NUMBERS, n);
    slot->commit();
  }
  ring.close();
}

int main() try {
  const auto device = pinfeed::Device::open("opencl");  // the first GPU, or else a CPU's driver
  std::cout << "Device: " << device.info().name << '\n';

  const cl::Context context(device.opencl_context(), /*retainObject=*/true);
  cl::CommandQueue queue(device.opencl_queue(), /*retainObject=*/true);
  cl::KernelFunctor<cl::Buffer, cl::Buffer> add(cl::Program(context, KERNEL, true), "add");
  std::vector<cl_uint> sums(NUMBERS);
  const cl::Buffer device_sums(queue, sums.begin(), sums.end(), /*readOnly=*/false);

  pinfeed::CircularBuffer ring(device, {.slot_bytes = NUMBERS * sizeof(cl_uint), .depth = 3});
  const std::jthread producer([&](const std::stop_token& leaving) {
    // If the reader throws, the producer must not wait for a slot for ever.
    const std::stop_callback cancel(leaving, [&] { ring.cancel(); });
    produce(ring);
  });

  // A lease ends once its kernel is queued. The slot is refilled only after that kernel has run.
  while (const auto slot = ring.read()) {
    add({queue, cl::NDRange(NUMBERS)}, cl::Buffer(slot->cl_buffer(), true), device_sums);
  }

  cl::copy(queue, device_sums, sums.begin(), sums.end());
  for (cl_uint i = 0; i < NUMBERS; ++i) {
    if (sums[i] != SLOTS * i + SLOTS * (SLOTS - 1) / 2) throw std::runtime_error("a sum is wrong");
  }
  std::cout << SLOTS << " slots went through a ring of " << ring.depth() << " by "
            << name_of(ring.transfer()) << ", and every sum is right.\n";
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
