#include "device/host.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/arithmetic.h"
#include "core/text.h"
#include "device/backend.h"

namespace pinfeed::detail {
namespace {

/// Large blocks bypass malloc, whose arenas would keep them, and ask for huge pages, which make
/// the first touch of a batch several times cheaper.
class HostMemory : public Memory {
 public:
  HostMemory(MemoryKind kind, std::size_t bytes) : Memory(kind, bytes) {
    if (is_large()) {
      void* block =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (block != MAP_FAILED) {
        madvise(block, bytes, MADV_HUGEPAGE);
        data_ = block;
      }
    } else {
      data_ = std::aligned_alloc(kAlignment, round_up(bytes + 1, kAlignment));
    }
    if (data_ == nullptr) throw OutOfMemory(text("the host cannot allocate ", mebibytes(bytes)));
  }
  ~HostMemory() override { is_large() ? void(munmap(data_, size())) : std::free(data_); }

  void* handle() const override { return data_; }
  std::byte* host() const override { return static_cast<std::byte*>(data_); }

 private:
  static constexpr std::size_t kAlignment = 256;  // what DLPack asks for
  bool is_large() const { return size() >= (std::size_t{1} << 20); }

  void* data_ = nullptr;
};

class PastEvent : public Event {
 public:
  bool done() const override { return true; }
  void wait() const override {}
  double seconds_since(const Event& /*earlier*/) const override { return 0; }
};

class HostStream : public Stream {
 public:
  void* handle() const override { return nullptr; }
  void write(Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    std::memcpy(to.host() + offset, from, bytes);
  }
  void read(void* to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    std::memcpy(to, from.host() + offset, bytes);
  }
  void copy(Memory& to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    read(to.host(), from, offset, bytes);
  }
  void launch(Entry& /*entry*/, const Grid& /*grid*/) override {
    throw std::logic_error("the host runs no kernels");
  }
  EventPtr record() override { return past_; }
  void wait(const Event& event) override { event.wait(); }

 private:
  EventPtr past_ = std::make_shared<PastEvent>();
};

std::string processor_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "host processor";
}

class HostBackend : public Backend {
 public:
  const DeviceInfo& info() const override { return info_; }
  void* handle() const override { return nullptr; }
  std::unique_ptr<Memory> allocate(MemoryKind kind, std::size_t bytes) override {
    return std::make_unique<HostMemory>(kind, bytes);
  }
  std::shared_ptr<Stream> new_stream() override { return stream_; }
  std::string compile_options() const override { return ""; }
  std::shared_ptr<Program> compile(const std::string& source) override { return load(source); }
  std::shared_ptr<Program> load(const std::string& /*binary*/) override {
    throw std::logic_error("the host runs no kernels");
  }

 private:
  DeviceInfo info_{
      .id = "cpu",
      .name = processor_name(),
      .driver = "host",
      .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
      .transfers = {Transfer::host}};
  std::shared_ptr<Stream> stream_ = std::make_shared<HostStream>();
};

}  // namespace

const Device& host_device() {
  // Never destroyed: threads may still use it while the process exits.
  static const Device* const device = [] {
    const auto backend = std::make_shared<HostBackend>();
    return new Device(backend, backend->new_stream());
  }();
  return *device;
}

}  // namespace pinfeed::detail
