#include "tests/support/opencl.h"

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include <cstring>
#include <stdexcept>
#include <string>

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

void queue_read(const Device& queue, void* handle, std::span<std::uint8_t> to, Transfer transfer) {
  if (queue.is_host()) {
    std::memcpy(to.data(), handle, to.size());
  } else if (transfer == Transfer::svm) {
    check(clEnqueueSVMMemcpy(queue.opencl_queue(), CL_FALSE, to.data(), handle, to.size(), 0,
                             nullptr, nullptr));
  } else {
    check(clEnqueueReadBuffer(queue.opencl_queue(), static_cast<cl_mem>(handle), CL_FALSE, 0,
                              to.size(), to.data(), 0, nullptr, nullptr));
  }
}

void queue_fill(const Device& queue, void* handle, std::size_t bytes, std::uint8_t value) {
  if (queue.is_host()) {
    std::memset(handle, value, bytes);
    return;
  }
  check(clEnqueueFillBuffer(queue.opencl_queue(), static_cast<cl_mem>(handle), &value, 1, 0, bytes,
                            0, nullptr, nullptr));
  check(clFlush(queue.opencl_queue()));
}

}  // namespace pinfeed::test
