#include "device/cuda/driver.h"

#include <array>

#include "core/system/process.h"
#include "device/backend.h"
#include "device/cuda/cuda.h"

namespace pinfeed::detail {
namespace cuda {

namespace {

std::string failure_of(const Driver& api, int status, const char* call) {
  const char* reason = nullptr;
  api.error_string.call(status, &reason);
  return text(call, " failed with CUDA error ", status, ": ",
              reason != nullptr ? reason : "unknown");
}

}  // namespace

const Driver& driver() {
  static const Driver loaded = [] {
    void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw DeviceError("NVIDIA's driver (libcuda.so.1) is not installed");
    const Driver api{library};
    if (const int status = api.init.call(0); status != 0) {
      throw DeviceError(
          text("NVIDIA's driver does not start: ", failure_of(api, status, "cuInit")));
    }
    return api;
  }();
  return loaded;
}

void check(int status, const char* call) {
  if (status == 0) return;
  if (status == kOutOfMemory) throw OutOfMemory(text(call, " found no memory"));
  throw DeviceError(failure_of(driver(), status, call));
}

int architecture_of(int index) {
  int device = 0;
  int major = 0;
  int minor = 0;
  call(driver().device, &device, index);
  call(driver().device_attribute, &major, kComputeMajor, device);
  call(driver().device_attribute, &minor, kComputeMinor, device);
  return 10 * major + minor;
}

namespace {

std::vector<DeviceInfo> find_devices() {
  const Driver& api = driver();
  int count = 0;
  int version = 0;
  call(api.device_count, &count);
  call(api.version, &version);
  std::vector<DeviceInfo> found;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    call(api.device, &device, index);
    call(api.device_name, name.data(), static_cast<int>(name.size() - 1), device);
    call(api.device_memory, &memory, device);
    found.push_back({.id = text("cuda:", index),
                     .name = name.data(),
                     .driver = text("CUDA ", version / 1000, ".", version % 1000 / 10),
                     .kind = DeviceKind::cuda,
                     .index = index,
                     .is_gpu = true,
                     .memory_bytes = memory,
                     .transfers = {Transfer::copy}});
  }
  if (found.empty()) throw DeviceError("NVIDIA's driver sees no GPU");
  return found;
}

struct Found {
  std::vector<DeviceInfo> devices;
  std::string failure;
};

/// Never destroyed, because threads may ask while the process exits.
const Found& found() {
  static const ForkGuard fork_guard;
  static const Found* const once = [] {
    try {
      return new Found{find_devices(), ""};
    } catch (const DeviceError& error) {
      return new Found{{}, error.what()};
    }
  }();
  if (!once->devices.empty() && fork_guard.forked()) refuse_after_fork("CUDA");
  return *once;
}

}  // namespace
}  // namespace cuda

const std::vector<DeviceInfo>& cuda_devices() { return cuda::found().devices; }
const std::string& cuda_failure() { return cuda::found().failure; }

}  // namespace pinfeed::detail
