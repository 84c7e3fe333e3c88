#include "tests/support/opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdexcept>
#include <string>

#include "circular_buffer/staging.h"

namespace pinfeed::test {
namespace {

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

}  // namespace

Gate::Gate(const Device& queue) {
  cl_int status = CL_SUCCESS;
  event_ = clCreateUserEvent(queue.opencl_context(), &status);
  check(status);
  check(clEnqueueBarrierWithWaitList(queue.opencl_queue(), 1, &event_, nullptr));
}

void Gate::open() {
  if (event_ == nullptr) return;
  clSetUserEventStatus(event_, CL_COMPLETE);
  clReleaseEvent(event_);
  event_ = nullptr;
}

void queue_read(const Device& queue, void* buffer, std::span<std::uint8_t> to) {
  check(clEnqueueReadBuffer(queue.opencl_queue(), static_cast<cl_mem>(buffer), CL_FALSE, 0,
                            to.size(), to.data(), 0, nullptr, nullptr));
}

void queue_read(const Device& queue, const ReadLease& slot, std::span<std::uint8_t> to) {
  if (queue.info().kind == DeviceKind::opencl && slot.staging().memory().host() == nullptr) {
    queue_read(queue, slot.cl_buffer(), to);
  } else {
    queue.stream().read(to.data(), slot.staging().memory(), 0, to.size());
  }
}

void queue_fill(const Device& queue, void* buffer, std::size_t bytes, std::uint8_t value) {
  check(clEnqueueFillBuffer(queue.opencl_queue(), static_cast<cl_mem>(buffer), &value, 1, 0, bytes,
                            0, nullptr, nullptr));
  check(clFlush(queue.opencl_queue()));
}

}  // namespace pinfeed::test
