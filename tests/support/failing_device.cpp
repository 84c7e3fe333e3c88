#include "tests/support/failing_device.h"

#include <gtest/gtest.h>

#include <atomic>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "device/backend.h"

namespace pinfeed::test {

struct Sabotage {
  std::atomic<int> live = 0;
  std::mutex mutex;
  std::string call;  // under mutex, as is all below
  int skip = 0;
  bool dies = false;
  bool struck = false;
  std::set<std::shared_ptr<detail::Stream>> busy;  // those that may have work, alive or not

  void drain() {
    for (const auto& stream : std::exchange(busy, {})) stream->record()->wait();
  }
};

namespace {

using detail::EventPtr;
using detail::Memory;

thread_local bool exempt_from_sabotage = false;

/// Stands in for one object of the real device.
template <class Pointer>
class Proxy {
 public:
  Proxy(std::shared_ptr<Sabotage> sabotage, Pointer wrapped)
      : real(std::move(wrapped)), sabotage_(std::move(sabotage)) {
    ++sabotage_->live;
  }
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy() { --sabotage_->live; }

  const Pointer real;

 protected:
  /// Throws if this call is to fail. Otherwise the device cannot die while the result lives.
  std::unique_lock<std::mutex> attempt(std::string_view call) const {
    Sabotage& plan = *sabotage_;
    std::unique_lock lock(plan.mutex);
    if (exempt_from_sabotage) return lock;
    if (!(plan.struck && plan.dies) && (call != plan.call || plan.skip-- != 0)) return lock;
    plan.struck = true;
    if (plan.dies) plan.drain();
    throw DeviceError("an injected failure of " + std::string(call));
  }

  const std::shared_ptr<Sabotage> sabotage_;
};

struct ProxyMemory : Memory, Proxy<std::unique_ptr<Memory>> {
  ProxyMemory(std::shared_ptr<Sabotage> sabotage, std::unique_ptr<Memory> memory)
      : Memory(memory->kind(), memory->size()), Proxy(std::move(sabotage), std::move(memory)) {}
  void* handle() const override { return real->handle(); }
  std::byte* host() const override { return real->host(); }

  std::atomic<bool> mapped = false;
};

Memory& behind(const Memory& memory) { return *dynamic_cast<const ProxyMemory&>(memory).real; }

struct ProxyEvent : detail::Event, Proxy<EventPtr> {
  using Proxy::Proxy;
  // An event reports a failure only when the work before it has ended.
  bool done() const override {
    if (!real->done()) return false;
    attempt("done");
    return true;
  }
  void wait() const override {
    real->wait();
    attempt("wait");
  }
  double seconds_since(const Event& earlier) const override {
    attempt("time");
    return real->seconds_since(*dynamic_cast<const ProxyEvent&>(earlier).real);
  }
};

struct ProxyEntry : detail::Entry, Proxy<std::unique_ptr<detail::Entry>> {
  using Proxy::Proxy;
  void bind(unsigned index, const Memory& memory) override {
    attempt("bind");
    real->bind(index, behind(memory));
  }
  void bind(unsigned index, std::uint32_t value) override {
    attempt("bind");
    real->bind(index, value);
  }
  std::size_t max_group_size() const override { return real->max_group_size(); }
};

struct ProxyProgram : detail::Program, Proxy<std::shared_ptr<detail::Program>> {
  using Proxy::Proxy;
  std::string binary() const override { return real->binary(); }
  std::unique_ptr<detail::Entry> entry(const std::string& name) const override {
    attempt("entry");
    return std::make_unique<ProxyEntry>(sabotage_, real->entry(name));
  }
};

struct ProxyStream : detail::Stream, Proxy<std::shared_ptr<detail::Stream>> {
  using Proxy::Proxy;
  void* handle() const override { return real->handle(); }
  bool can_map() const override { return real->can_map(); }
  void write(Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    const auto held = queue("write");
    real->write(behind(to), offset, from, bytes);
  }
  void read(void* to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    const auto held = queue("read");
    real->read(to, behind(from), offset, bytes);
  }
  void copy(Memory& to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    const auto held = queue("copy");
    real->copy(behind(to), behind(from), offset, bytes);
  }
  void launch(detail::Entry& entry, const detail::Grid& grid) override {
    const auto held = queue("launch");
    real->launch(*dynamic_cast<ProxyEntry&>(entry).real, grid);
  }
  std::byte* map(Memory& memory, Access access) override {
    const auto held = queue("map");
    EXPECT_FALSE(dynamic_cast<ProxyMemory&>(memory).mapped.exchange(true)) << "mapped twice";
    return real->map(behind(memory), access);
  }
  void unmap(Memory& memory, std::byte* mapped) override {
    const auto held = queue("unmap");
    EXPECT_TRUE(dynamic_cast<ProxyMemory&>(memory).mapped.exchange(false)) << "not mapped";
    real->unmap(behind(memory), mapped);
  }
  EventPtr record() override {
    const auto held = queue("record");
    return std::make_shared<ProxyEvent>(sabotage_, real->record());
  }
  void wait(const detail::Event& event) override {
    const auto held = queue("follow");
    real->wait(*dynamic_cast<const ProxyEvent&>(event).real);
  }

  std::unique_lock<std::mutex> queue(std::string_view call) {
    auto lock = attempt(call);
    sabotage_->busy.insert(real);
    return lock;
  }
};

struct ProxyBackend : detail::Backend, Proxy<Device> {
  using Proxy::Proxy;
  const DeviceInfo& info() const override { return real.info(); }
  void* handle() const override { return real.backend().handle(); }
  std::unique_ptr<Memory> allocate(detail::MemoryKind kind, std::size_t bytes) override {
    attempt("allocate");
    return std::make_unique<ProxyMemory>(sabotage_, real.backend().allocate(kind, bytes));
  }
  std::unique_ptr<Memory> borrow(std::span<std::byte> bytes) override {
    attempt("borrow");
    return std::make_unique<ProxyMemory>(sabotage_, real.backend().borrow(bytes));
  }
  std::unique_ptr<Memory> part_of(const Memory& whole, std::size_t offset,
                                  std::size_t bytes) override {
    attempt("allocate");
    return std::make_unique<ProxyMemory>(sabotage_,
                                         real.backend().part_of(behind(whole), offset, bytes));
  }
  std::size_t part_alignment() const override { return real.backend().part_alignment(); }
  std::shared_ptr<detail::Stream> new_stream() override {
    attempt("new_stream");
    return std::make_shared<ProxyStream>(sabotage_, real.backend().new_stream());
  }
  std::size_t local_memory_bytes() const override { return real.backend().local_memory_bytes(); }
  std::string compile_options() const override { return real.backend().compile_options(); }
  std::shared_ptr<detail::Program> compile(const std::string& source) override {
    attempt("build");
    return std::make_shared<ProxyProgram>(sabotage_, real.backend().compile(source));
  }
  std::shared_ptr<detail::Program> load(const std::string& binary) override {
    attempt("build");
    return std::make_shared<ProxyProgram>(sabotage_, real.backend().load(binary));
  }
};

}  // namespace

FailingDevice::FailingDevice(const Device& real) : sabotage_(std::make_shared<Sabotage>()) {
  const auto backend = std::make_shared<ProxyBackend>(sabotage_, real);
  device_ = Device(backend, backend->new_stream());
}

void FailingDevice::fail(const std::string& call, int skip, bool dies) {
  const std::lock_guard lock(sabotage_->mutex);
  sabotage_->call = call;
  sabotage_->skip = skip;
  sabotage_->dies = dies;
}

bool FailingDevice::mend() {
  const std::lock_guard lock(sabotage_->mutex);
  sabotage_->drain();
  sabotage_->call.clear();
  return std::exchange(sabotage_->struck, false);
}

int FailingDevice::live_objects() const { return sabotage_->live; }

FailingDevice::Exemption::Exemption() { exempt_from_sabotage = true; }

FailingDevice::Exemption::~Exemption() { exempt_from_sabotage = false; }

}  // namespace pinfeed::test
