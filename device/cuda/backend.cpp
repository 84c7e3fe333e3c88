// The CUDA back end. It works in each device's primary context, which is the one that PyTorch, JAX
// and CuPy use, so its memory is theirs to read and its kernels run beside theirs.
#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "device/backend.h"
#include "device/cuda/cuda.h"
#include "device/cuda/driver.h"
#include "device/cuda/nvrtc.h"

namespace pinfeed::detail {
namespace cuda {
namespace {

/// Makes driver calls in one context, and leaves the calling thread as it was.
struct Context {
  Handle handle = nullptr;
  const Driver* loaded = &driver();

  template <class Function, class... Arguments>
  int attempt(const Function& function, Arguments... arguments) const noexcept {
    const Driver& api = *loaded;
    if (const int status = api.push_context.call(handle); status != 0) return status;
    // Otherwise an allocation or a query here would break a CUDA graph that a trainer is capturing.
    int mode = kRelaxedCapture;
    api.exchange_capture_mode.call(&mode);
    const int status = function.call(arguments...);
    api.exchange_capture_mode.call(&mode);
    Handle popped = nullptr;
    api.pop_context.call(&popped);
    return status;
  }

  template <class Function, class... Arguments>
  void operator()(const Function& function, Arguments... arguments) const {
    check(attempt(function, arguments...), function.name);
  }
};

/// Owns a stream, event or module. With no `destroy`, it is someone else's.
class Owned {
 public:
  Owned(Context in, const Symbol<Handle>* destroy) : context(in), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (destroy_ != nullptr && handle != nullptr) context.attempt(*destroy_, handle);
  }

  const Context context;
  Handle handle = nullptr;

 private:
  const Symbol<Handle>* destroy_;
};

Pointer address(const Memory& memory) { return reinterpret_cast<Pointer>(memory.handle()); }

class CudaMemory : public Memory {
 public:
  CudaMemory(Context context, MemoryKind kind, std::size_t bytes)
      : Memory(kind, bytes), context_(context) {
    if (kind == MemoryKind::pinned) {
      context(driver().allocate_pinned, &data_, bytes, 0U);
    } else {
      context(driver().allocate, reinterpret_cast<Pointer*>(&data_),
              std::max<std::size_t>(bytes, 1));
    }
  }
  ~CudaMemory() override {
    if (kind() == MemoryKind::pinned) {
      context_.attempt(context_.loaded->free_pinned, data_);
    } else {
      context_.attempt(context_.loaded->free, reinterpret_cast<Pointer>(data_));
    }
  }

  void* handle() const override { return data_; }
  std::byte* host() const override {
    return kind() == MemoryKind::pinned ? static_cast<std::byte*>(data_) : nullptr;
  }

 private:
  Context context_;
  void* data_ = nullptr;
};

class BorrowedMemory : public Memory {
 public:
  BorrowedMemory(Context context, std::span<std::byte> pages)
      : Memory(MemoryKind::borrowed, pages.size()), context_(context), pages_(pages.data()) {
    context(driver().pin, pages_, pages.size(), kMapForKernels);
    const int status = context.attempt(driver().address_of_pinned,
                                       reinterpret_cast<Pointer*>(&address_), pages_, 0U);
    if (status != 0) context.attempt(driver().unpin, pages_);
    check(status, driver().address_of_pinned.name);
  }
  ~BorrowedMemory() override { context_.attempt(context_.loaded->unpin, pages_); }

  void* handle() const override { return address_; }

 private:
  Context context_;
  void* pages_;
  void* address_ = nullptr;
};

struct CudaEvent : Event {
  explicit CudaEvent(Context context) : event(context, &driver().destroy_event) {}

  bool done() const override {
    const int status = event.context.attempt(driver().query_event, event.handle);
    if (status != kNotReady) check(status, "a queued command");
    return status == 0;
  }
  void wait() const override { event.context(driver().wait_event, event.handle); }
  double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    event.context(driver().elapsed_ms, &milliseconds,
                  static_cast<const CudaEvent&>(earlier).event.handle, event.handle);
    return milliseconds * 1e-3;
  }

  Owned event;
};

struct CudaEntry : Entry {
  void bind(unsigned index, const Memory& memory) override { values.at(index) = address(memory); }
  // The driver reads as many bytes as the parameter has, and the low ones come first.
  void bind(unsigned index, std::uint32_t value) override { values.at(index) = value; }
  std::size_t max_group_size() const override { return group_limit; }

  Handle function = nullptr;
  int group_limit = 0;
  std::array<std::uint64_t, 32> values{};
};

class CudaProgram : public Program {
 public:
  CudaProgram(Context context, std::string binary)
      : binary_(std::move(binary)), module_(context, &driver().unload_module) {
    context(driver().load_module, &module_.handle, binary_.c_str());
  }

  std::string binary() const override { return binary_; }
  std::unique_ptr<Entry> entry(const std::string& name) const override {
    auto entry = std::make_unique<CudaEntry>();
    module_.context(driver().function, &entry->function, module_.handle, name.c_str());
    module_.context(driver().function_attribute, &entry->group_limit, kMaxThreadsPerBlock,
                    entry->function);
    return entry;
  }

 private:
  std::string binary_;
  Owned module_;
};

class CudaStream : public Stream {
 public:
  explicit CudaStream(Context context) : stream_(context, &driver().destroy_stream) {
    context(driver().create_stream, &stream_.handle, kNonBlockingStream);
  }
  CudaStream(Context context, Handle borrowed)
      : stream_(context, nullptr), event_flags_(kBlockingSyncEvent | kEventWithoutTiming) {
    stream_.handle = borrowed;
  }
  void* handle() const override { return stream_.handle; }

  void write(Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    stream_.context(driver().write, address(to) + offset, from, bytes, handle());
  }
  void read(void* to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    stream_.context(driver().read, to, address(from) + offset, bytes, handle());
  }
  void copy(Memory& to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    stream_.context(driver().copy, address(to), address(from) + offset, bytes, handle());
  }
  void launch(Entry& entry, const Grid& grid) override {
    auto& kernel = static_cast<CudaEntry&>(entry);
    std::array<void*, 32> arguments{};
    std::ranges::transform(kernel.values, arguments.begin(), [](auto& value) { return &value; });
    stream_.context(driver().launch, kernel.function, grid.groups_x, grid.groups_y, 1U,
                    grid.group_size, 1U, 1U, 0U, handle(), arguments.data(), nullptr);
  }

  EventPtr record() override {
    auto mark = std::make_shared<CudaEvent>(stream_.context);
    stream_.context(driver().create_event, &mark->event.handle, event_flags_);
    stream_.context(driver().record_event, mark->event.handle, handle());
    return mark;
  }
  void wait(const Event& event) override {
    stream_.context(driver().stream_wait, handle(),
                    static_cast<const CudaEvent&>(event).event.handle, 0U);
  }

 private:
  Owned stream_;
  unsigned event_flags_ = kBlockingSyncEvent;  // so that a wait sleeps
};

class CudaBackend : public Backend {
 public:
  explicit CudaBackend(int index)
      : info_(cuda_devices().at(index)), architecture_(architecture_of(index)) {
    int device = 0;
    call(driver().device, &device, index);
    call(driver().retain_primary_context, &context_.handle, device);
  }

  const DeviceInfo& info() const override { return info_; }
  void* handle() const override { return context_.handle; }
  std::unique_ptr<Memory> allocate(MemoryKind kind, std::size_t bytes) override {
    return std::make_unique<CudaMemory>(context_, kind, bytes);
  }
  std::unique_ptr<Memory> borrow(std::span<std::byte> pages) override {
    return std::make_unique<BorrowedMemory>(context_, pages);
  }
  std::size_t free_bytes() const override {
    std::size_t unused = 0;
    std::size_t total = 0;
    context_(driver().free_and_total, &unused, &total);
    return unused;
  }
  std::shared_ptr<Stream> new_stream() override { return std::make_shared<CudaStream>(context_); }

  std::size_t local_memory_bytes() const override { return 48 << 10; }  // on every CUDA device
  std::string compile_options() const override {
    return text(kCompileOptions, " ", architecture_, " NVRTC ", nvrtc_version(info_.index));
  }
  std::shared_ptr<Program> compile(const std::string& source) override {
    return load(cuda::compile(source, architecture_));
  }
  std::shared_ptr<Program> load(const std::string& binary) override {
    return std::make_shared<CudaProgram>(context_, binary);
  }

 private:
  const DeviceInfo& info_;
  Context context_;
  int architecture_;
};

/// Kept until the process ends, as the primary context is.
std::shared_ptr<Backend> backend_for(int index) {
  static std::mutex mutex;
  static auto* const backends = new std::vector<std::shared_ptr<Backend>>(cuda_devices().size());
  if (index < 0 || static_cast<std::size_t>(index) >= backends->size()) {
    throw DeviceError(text("there is no device 'cuda:", index, "'"));
  }
  const std::lock_guard lock(mutex);
  std::shared_ptr<Backend>& backend = (*backends)[index];
  if (!backend) backend = std::make_shared<CudaBackend>(index);
  return backend;
}

}  // namespace
}  // namespace cuda

Device open_cuda(int index) {
  const std::shared_ptr<Backend> backend = cuda::backend_for(index);
  return {backend, backend->new_stream()};
}

Device adopt_cuda(CUstream_st* stream, int index) {
  const std::shared_ptr<Backend> backend = cuda::backend_for(index);
  // Handles 1 and 2 are the default stream and the calling thread's. A tensor may be released on
  // any thread, and the default stream waits for every thread's.
  const bool is_default = reinterpret_cast<std::uintptr_t>(stream) <= 2;
  return {backend, std::make_shared<cuda::CudaStream>(cuda::Context{backend->handle()},
                                                      is_default ? nullptr : stream)};
}

}  // namespace pinfeed::detail
