#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "core/system/process.h"
#include "core/text.h"
#include "device/backend.h"
#include "device/opencl/opencl.h"
#include "device/opencl/platforms.h"

namespace pinfeed::detail {
namespace {

/// OpenCL refuses to make or map an empty buffer.
std::size_t at_least_one(std::size_t bytes) { return std::max<std::size_t>(bytes, 1); }

class OpenClMemory : public Memory {
 public:
  OpenClMemory(MemoryKind kind, std::size_t bytes, const cl::Context& context, cl_mem_flags flags)
      : Memory(kind, bytes) {
    cl_int status = CL_SUCCESS;
    buffer_ = cl::Buffer(context, flags, at_least_one(bytes), nullptr, &status);
    check_allocation(status, "clCreateBuffer");
  }
  explicit OpenClMemory(const cl::Buffer& buffer, MemoryKind kind = MemoryKind::device)
      : Memory(kind, buffer.getInfo<CL_MEM_SIZE>()), buffer_(buffer), wrapped_(true) {}
  void* handle() const override { return buffer_(); }

  cl_map_flags map_flags(Access access) const {
    if (access == Access::read) return CL_MAP_READ;
    if (access == Access::read_write) return CL_MAP_READ | CL_MAP_WRITE;
    // Without INVALIDATE_REGION a discrete GPU first copies the old contents back, at half the
    // rate. But a wrapped buffer may hold more than its tensor.
    return wrapped_ ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
  }

 protected:
  cl::Buffer buffer_;

 private:
  bool wrapped_ = false;
};

class OpenClPart : public OpenClMemory {
 public:
  using OpenClMemory::OpenClMemory;
  ~OpenClPart() override {
    if (fork_guard_.forked()) buffer_() = nullptr;  // the parent's
  }

 private:
  ForkGuard fork_guard_;
};

/// Mapped for its whole life. No command names the buffer; transfers name the mapped pointer.
class OpenClPinnedMemory : public OpenClMemory {
 public:
  OpenClPinnedMemory(std::size_t bytes, const cl::Context& context, cl::CommandQueue queue)
      : OpenClMemory(MemoryKind::pinned, bytes, context, CL_MEM_ALLOC_HOST_PTR),
        queue_(std::move(queue)) {
    cl_int status = CL_SUCCESS;
    mapped_ = queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                      nullptr, nullptr, &status);
    check_allocation(status, "clEnqueueMapBuffer");
  }
  ~OpenClPinnedMemory() override {
    queue_.enqueueUnmapMemObject(buffer_, mapped_);
    queue_.finish();
  }
  std::byte* host() const override { return static_cast<std::byte*>(mapped_); }

 private:
  cl::CommandQueue queue_;
  void* mapped_;
};

/// Fine-grained shared virtual memory. Its owner waits for the device before freeing it.
class OpenClSharedMemory : public Memory {
 public:
  OpenClSharedMemory(std::size_t bytes, cl::Context context)
      : Memory(MemoryKind::shared, bytes),
        context_(std::move(context)),
        data_(clSVMAlloc(context_(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0)) {
    if (data_ == nullptr) throw OutOfMemory("clSVMAlloc found no memory");
  }
  ~OpenClSharedMemory() override { clSVMFree(context_(), data_); }
  void* handle() const override { return data_; }
  std::byte* host() const override { return static_cast<std::byte*>(data_); }

 private:
  cl::Context context_;
  void* data_;
};

struct OpenClEvent : Event {
  bool done() const override {
    cl_int state = CL_COMPLETE;
    check_opencl(event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state), "clGetEventInfo");
    if (state < 0) check_opencl(state, "a queued command");
    if (state != CL_COMPLETE) return false;
    check_opencl(event.wait(), "clWaitForEvents");  // only this makes the results visible
    return true;
  }
  // NVIDIA's clWaitForEvents spins on a core, so this naps instead, for a share of the time that
  // has passed.
  void wait() const override {
    using std::chrono::microseconds;
    for (microseconds waited{0}; !done();) {
      const auto nap = std::clamp(waited / 16, microseconds{20}, microseconds{1000});
      std::this_thread::sleep_for(nap);
      waited += nap;
    }
  }
  double seconds_since(const Event& earlier) const override {
    const auto end = event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    const auto start =
        static_cast<const OpenClEvent&>(earlier).event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    return end > start ? static_cast<double>(end - start) * 1e-9 : 0;
  }

  cl::Event event;
};

struct OpenClEntry : Entry {
  void bind(unsigned index, const Memory& memory) override {
    if (memory.kind() == MemoryKind::shared) {
      check_opencl(clSetKernelArgSVMPointer(kernel(), index, memory.handle()),
                   "clSetKernelArgSVMPointer");
      return;
    }
    cl_mem buffer = cl_mem_of(memory);
    check_opencl(kernel.setArg(index, sizeof(cl_mem), &buffer), "clSetKernelArg");
  }
  void bind(unsigned index, std::uint32_t value) override {
    check_opencl(kernel.setArg(index, value), "clSetKernelArg");
  }
  std::size_t max_group_size() const override { return group_limit; }

  cl::Kernel kernel;
  std::size_t group_limit = 0;
};

class OpenClProgram : public Program {
 public:
  OpenClProgram(cl::Program program, cl::Device device)
      : program_(std::move(program)), device_(std::move(device)) {}

  std::string binary() const override {
    // One for each device of the context, and only ours was built.
    for (const auto& binary : program_.getInfo<CL_PROGRAM_BINARIES>()) {
      if (!binary.empty()) return {binary.begin(), binary.end()};
    }
    return "";
  }

  std::unique_ptr<Entry> entry(const std::string& name) const override {
    auto entry = std::make_unique<OpenClEntry>();
    cl_int status = CL_SUCCESS;
    entry->kernel = cl::Kernel(program_, name.c_str(), &status);
    check_opencl(status, "clCreateKernel");
    entry->group_limit =
        std::min(entry->kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_),
                 device_.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0));
    return entry;
  }

 private:
  cl::Program program_;
  cl::Device device_;
};

class OpenClStream : public Stream {
 public:
  explicit OpenClStream(cl::CommandQueue queue) : queue_(std::move(queue)) {}
  void* handle() const override { return queue_(); }
  bool can_map() const override { return true; }

  void write(Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    check_opencl(clEnqueueWriteBuffer(queue_(), cl_mem_of(to), CL_FALSE, offset, bytes, from, 0,
                                      nullptr, nullptr),
                 "clEnqueueWriteBuffer");
  }
  void read(void* to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    if (bytes == 0) return;
    if (from.kind() == MemoryKind::shared) {
      check_opencl(clEnqueueSVMMemcpy(queue_(), CL_FALSE, to, from.host() + offset, bytes, 0,
                                      nullptr, nullptr),
                   "clEnqueueSVMMemcpy");
      return;
    }
    check_opencl(clEnqueueReadBuffer(queue_(), cl_mem_of(from), CL_FALSE, offset, bytes, to, 0,
                                     nullptr, nullptr),
                 "clEnqueueReadBuffer");
  }
  void copy(Memory& to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    if (bytes == 0) return;
    check_opencl(clEnqueueCopyBuffer(queue_(), cl_mem_of(from), cl_mem_of(to), offset, 0, bytes, 0,
                                     nullptr, nullptr),
                 "clEnqueueCopyBuffer");
  }
  void launch(Entry& entry, const Grid& grid) override {
    check_opencl(queue_.enqueueNDRangeKernel(static_cast<OpenClEntry&>(entry).kernel, cl::NullRange,
                                             {grid.groups_x * grid.group_size, grid.groups_y},
                                             {grid.group_size, 1}),
                 "clEnqueueNDRangeKernel");
  }
  std::byte* map(Memory& memory, Access access) override {
    const cl_map_flags flags = static_cast<OpenClMemory&>(memory).map_flags(access);
    cl_int status = CL_SUCCESS;
    void* mapped = clEnqueueMapBuffer(queue_(), cl_mem_of(memory), CL_FALSE, flags, 0,
                                      at_least_one(memory.size()), 0, nullptr, nullptr, &status);
    check_allocation(status, "clEnqueueMapBuffer");  // the first use of a buffer allocates it
    return static_cast<std::byte*>(mapped);
  }
  void unmap(Memory& memory, std::byte* mapped) override {
    check_opencl(clEnqueueUnmapMemObject(queue_(), cl_mem_of(memory), mapped, 0, nullptr, nullptr),
                 "clEnqueueUnmapMemObject");
  }

  EventPtr record() override {
    auto marker = std::make_shared<OpenClEvent>();
    check_opencl(queue_.enqueueMarkerWithWaitList(nullptr, &marker->event),
                 "clEnqueueMarkerWithWaitList");
    check_opencl(queue_.flush(), "clFlush");
    return marker;
  }
  void wait(const Event& event) override {
    cl_event handle = static_cast<const OpenClEvent&>(event).event();
    check_opencl(clEnqueueBarrierWithWaitList(queue_(), 1, &handle, nullptr),
                 "clEnqueueBarrierWithWaitList");
  }

 private:
  cl::CommandQueue queue_;
};

class OpenClBackend : public Backend {
 public:
  OpenClBackend(cl::Context context, cl::Device device, DeviceInfo info)
      : context_(std::move(context)),
        device_(std::move(device)),
        info_(std::move(info)),
        allocations_(new_queue()) {}

  const DeviceInfo& info() const override { return info_; }
  void* handle() const override { return context_(); }

  std::unique_ptr<Memory> allocate(MemoryKind kind, std::size_t bytes) override {
    require_one_allocation(bytes, "buffer");
    if (kind == MemoryKind::pinned) {
      return std::make_unique<OpenClPinnedMemory>(bytes, context_, allocations_);
    }
    if (kind == MemoryKind::shared) return std::make_unique<OpenClSharedMemory>(bytes, context_);
    if (kind == MemoryKind::mappable) {
      return std::make_unique<OpenClMemory>(kind, bytes, context_,
                                            CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR);
    }
    auto memory = std::make_unique<OpenClMemory>(kind, bytes, context_, CL_MEM_READ_WRITE);
    // Drivers allocate at first use. Use it now, so that a full device shows here.
    const cl_uchar zero = 0;
    check_allocation(clEnqueueWriteBuffer(allocations_(), cl_mem_of(*memory), CL_TRUE, 0, 1, &zero,
                                          0, nullptr, nullptr),
                     "clEnqueueWriteBuffer");
    // A blocking write may return before it lands, and then undo another queue's.
    check_allocation(allocations_.finish(), "clFinish");
    return memory;
  }

  std::unique_ptr<Memory> allocate_image(Size size, DType dtype) override {
    require_one_allocation(size.area() * kImageChannels * size_of(dtype), "image");
    return create_image(allocations_, size, dtype);
  }

  std::unique_ptr<Memory> borrow(std::span<std::byte> pages) override {
    constexpr cl_mem_flags kFlags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = nullptr;
    if (device_.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_create_buffer") != std::string::npos) {
      // NVIDIA's driver moves any other buffer to the device when a kernel uses it.
      constexpr cl_bitfield kStaysOnHost = 1;
      using Create = cl_mem(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
      cl_platform_id platform = nullptr;
      clGetDeviceInfo(device_(), CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
      if (void* create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV")) {
        buffer = reinterpret_cast<Create*>(create)(context_(), kFlags, kStaysOnHost, pages.size(),
                                                   pages.data(), &status);
      }
    }
    if (buffer == nullptr)
      buffer = clCreateBuffer(context_(), kFlags, pages.size(), pages.data(), &status);
    check_allocation(status, "clCreateBuffer");
    return std::make_unique<OpenClMemory>(cl::Buffer(buffer), MemoryKind::borrowed);
  }

  std::shared_ptr<Stream> new_stream() override {
    return std::make_shared<OpenClStream>(new_queue());
  }

  std::unique_ptr<Memory> part_of(const Memory& whole, std::size_t offset,
                                  std::size_t bytes) override {
    const cl_buffer_region region{offset, at_least_one(bytes)};
    cl_int status = CL_SUCCESS;
    const cl::Buffer part(
        clCreateSubBuffer(cl_mem_of(whole), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
    check_allocation(status, "clCreateSubBuffer");
    return std::make_unique<OpenClPart>(part);
  }
  std::size_t part_alignment() const override {
    return device_.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;  // it counts bits
  }

  std::size_t largest_allocation() const override {
    return device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  }

  std::size_t local_memory_bytes() const override {
    return device_.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  }
  std::string compile_options() const override { return "-cl-std=CL1.2"; }

  std::shared_ptr<Program> compile(const std::string& source) override {
    cl_int status = CL_SUCCESS;
    const cl::Program program(context_, source, false, &status);
    check_opencl(status, "clCreateProgramWithSource");
    return build(program);
  }

  std::shared_ptr<Program> load(const std::string& binary) override {
    cl_int status = CL_SUCCESS;
    const cl::Program::Binaries binaries{{binary.begin(), binary.end()}};
    const cl::Program program(context_, {device_}, binaries, nullptr, &status);
    check_opencl(status, "clCreateProgramWithBinary");
    return build(program);
  }

 private:
  void require_one_allocation(std::size_t bytes, const char* object) const {
    if (bytes <= largest_allocation()) return;
    throw OutOfMemory(
        text("the device allows ", mebibytes(largest_allocation()), " in one ", object));
  }

  std::shared_ptr<Program> build(const cl::Program& program) const {
    const cl_int status = program.build(std::vector{device_}, compile_options().c_str());
    if (status != CL_SUCCESS) {  // the log is empty unless the source is at fault
      throw DeviceError(text("a kernel does not compile for ", info_.name, " (OpenCL error ",
                             status, "):\n", program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_)));
    }
    return std::make_shared<OpenClProgram>(program, device_);
  }

  cl::CommandQueue new_queue() const {
    cl_int status = CL_SUCCESS;
    cl::CommandQueue queue(context_, device_, CL_QUEUE_PROFILING_ENABLE, &status);
    check_opencl(status, "clCreateCommandQueue");
    return queue;
  }

  cl::Context context_;
  cl::Device device_;
  DeviceInfo info_;
  cl::CommandQueue allocations_;  // never waits behind anyone's work
};

}  // namespace

Device open_opencl(int index) {
  // One context for each device, kept until the process ends: making one takes a GPU's driver
  // hundreds of milliseconds, and contexts take turns on the hardware.
  const cl::Device& device = opencl_handles().at(index);
  static std::mutex mutex;
  static auto* const backends = new std::vector<std::shared_ptr<Backend>>(opencl_handles().size());
  const std::lock_guard lock(mutex);
  std::shared_ptr<Backend>& backend = backends->at(index);
  if (!backend) {
    cl_int status = CL_SUCCESS;
    // No platform property: the ICD loader would refuse a platform that is not registered.
    const cl::Context context(device, nullptr, nullptr, nullptr, &status);
    check_opencl(status, "clCreateContext");
    backend = std::make_shared<OpenClBackend>(context, device, opencl_devices()[index]);
  }
  return {backend, backend->new_stream()};
}

Device adopt_opencl(cl_command_queue queue) {
  if (queue == nullptr) throw std::invalid_argument("Device::adopt: the queue is null");
  const cl::CommandQueue theirs(queue, true);
  if ((theirs.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw std::invalid_argument("Device::adopt: the queue must be an in-order one");
  }
  const cl::Device device = theirs.getInfo<CL_QUEUE_DEVICE>();
  if (const std::string why = why_unusable(device); !why.empty()) {
    throw DeviceError(
        text("Device::adopt: ", device.getInfo<CL_DEVICE_NAME>(), " cannot be used: ", why));
  }
  const std::vector<cl::Device>& listed = opencl_handles();
  const auto index = std::ranges::find(listed, device(), &cl::Device::get) - listed.begin();
  return {std::make_shared<OpenClBackend>(theirs.getInfo<CL_QUEUE_CONTEXT>(), device,
                                          describe(device, static_cast<int>(index))),
          std::make_shared<OpenClStream>(theirs)};
}

std::unique_ptr<Memory> wrap_opencl(const Device& device, cl_mem buffer) {
  if (buffer == nullptr) throw std::invalid_argument("Tensor::wrap: the buffer is null");
  const cl::Buffer theirs(buffer, true);
  if (theirs.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER) {
    throw std::invalid_argument("Tensor::wrap: the cl_mem is an image or a pipe, not a buffer");
  }
  if (theirs.getInfo<CL_MEM_CONTEXT>()() != device.opencl_context()) {
    throw std::invalid_argument("Tensor::wrap: the buffer belongs to another context");
  }
  return std::make_unique<OpenClMemory>(theirs);
}

bool is_open_to_kernels(const Memory& memory, Access access) {
  const cl_mem_flags flags = cl::Buffer(cl_mem_of(memory), true).getInfo<CL_MEM_FLAGS>();
  return (flags & (access == Access::read ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) == 0;
}

}  // namespace pinfeed::detail
