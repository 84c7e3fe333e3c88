#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>

#include "benchmark/contenders.h"
#include "pinfeed/circular_buffer.h"
#include "pinfeed/error.h"

namespace pinfeed::bench {
namespace {

using OwnedBuffer = std::unique_ptr<_cl_mem, decltype(&clReleaseMemObject)>;
using OwnedEvent = std::unique_ptr<_cl_event, decltype(&clReleaseEvent)>;

void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  throw DeviceError(std::string(call) + " failed with OpenCL error " + std::to_string(status));
}

OwnedBuffer allocate(const Device& device, std::size_t bytes, cl_mem_flags flags = 0) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(device.opencl_context(), flags, bytes, nullptr, &status);
  check(status, "clCreateBuffer");
  return {buffer, clReleaseMemObject};
}

/// Stamps the end of each slot with its number, and has the device copy the stamp out: a driver
/// need not move a buffer that no command uses.
class RingFeed final : public Feed {
 public:
  RingFeed(const Device& device, const RingOptions& options)
      : device_(device), ring_(device, options), last_stamp_(allocate(device, sizeof(stamp_))) {}

  std::size_t next() override {
    constexpr std::size_t kStampAt = kSlotBytes - sizeof(stamp_);
    WriteLease writer = ring_.acquire().value();
    // Pages that were never written are all one page of zeros, which is too fast to read.
    if (++stamp_ <= ring_.depth()) std::ranges::fill(writer.bytes(), std::byte{1});
    std::memcpy(&writer.bytes()[kStampAt], &stamp_, sizeof(stamp_));
    writer.commit();

    const ReadLease reader = ring_.read().value();
    check(clEnqueueCopyBuffer(device_.opencl_queue(), reader.cl_buffer(), last_stamp_.get(),
                              kStampAt, 0, sizeof(stamp_), 0, nullptr, nullptr),
          "clEnqueueCopyBuffer");
    return reader.size();
  }

  std::size_t prefetch() const override { return ring_.depth(); }

  void finish() override {
    std::uint64_t arrived = 0;
    check(clEnqueueReadBuffer(device_.opencl_queue(), last_stamp_.get(), CL_TRUE, 0,
                              sizeof(arrived), &arrived, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    if (arrived != stamp_) throw DeviceError("the ring's last slot did not reach the device");
  }

 private:
  Device device_;
  CircularBuffer ring_;
  std::uint64_t stamp_ = 0;
  OwnedBuffer last_stamp_;
};

/// Uses as many buffers as the ring does, so that caches favour neither.
class PinnedCopyFeed final : public Feed {
 public:
  PinnedCopyFeed(const Device& device, std::size_t depth) : device_(device) {
    for (std::size_t i = 0; i < depth; ++i) lanes_.emplace_back(device);
  }

  std::size_t next() override {
    Lane& lane = lanes_[copies_++ % lanes_.size()];
    cl_event event = lane.copied.get();
    if (event != nullptr) check(clWaitForEvents(1, &event), "clWaitForEvents");
    check(clEnqueueWriteBuffer(lane.queue, lane.target.get(), CL_FALSE, 0, kSlotBytes, lane.mapped,
                               0, nullptr, &event),
          "clEnqueueWriteBuffer");
    lane.copied.reset(event);
    check(clFlush(lane.queue), "clFlush");
    return kSlotBytes;
  }

  std::size_t prefetch() const override { return lanes_.size(); }
  void finish() override { check(clFinish(device_.opencl_queue()), "clFinish"); }

 private:
  struct Lane {
    explicit Lane(const Device& device)
        : queue(device.opencl_queue()),
          pinned(allocate(device, kSlotBytes, CL_MEM_ALLOC_HOST_PTR)),
          target(allocate(device, kSlotBytes)) {
      cl_int status = CL_SUCCESS;
      mapped = clEnqueueMapBuffer(queue, pinned.get(), CL_TRUE, CL_MAP_WRITE, 0, kSlotBytes, 0,
                                  nullptr, nullptr, &status);
      check(status, "clEnqueueMapBuffer");
      std::memset(mapped, 1, kSlotBytes);
    }
    ~Lane() {
      clEnqueueUnmapMemObject(queue, pinned.get(), mapped, 0, nullptr, nullptr);
      clFinish(queue);
    }

    cl_command_queue queue;
    OwnedBuffer pinned, target;
    void* mapped = nullptr;
    OwnedEvent copied{nullptr, clReleaseEvent};
  };

  Device device_;
  std::deque<Lane> lanes_;
  std::size_t copies_ = 0;
};

}  // namespace

Contender ring_contender(const Device& device, Transfer transfer, std::size_t depth) {
  const RingOptions options{.slot_bytes = kSlotBytes, .depth = depth, .transfer = transfer};
  return {"ring-" + std::string(name_of(transfer)), device.info().name,
          [=](std::size_t /*threads*/) { return std::make_unique<RingFeed>(device, options); }};
}

Contender pinned_copy_contender(const Device& device, std::size_t depth) {
  return {"pinned-copy", device.info().name,
          [=](std::size_t /*threads*/) { return std::make_unique<PinnedCopyFeed>(device, depth); }};
}

}  // namespace pinfeed::bench
