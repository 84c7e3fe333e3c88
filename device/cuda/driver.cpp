#include "device/cuda/driver.h"

#include <array>

#include "core/process.h"
#include "device/backend.h"
#include "device/cuda/cuda.h"

namespace pinfeed::detail {
namespace cuda {

const Driver& driver() {
  static const Driver loaded = [] {
    void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw DeviceError("NVIDIA's driver (libcuda.so.1) is not installed");
    const Driver api{library};
    if (const int status = api.init.call(0); status != 0) {
      throw DeviceError(text("NVIDIA's driver does not start: CUDA error ", status));
    }
    return api;
  }();
  return loaded;
}

void check(int status, const char* call) {
  if (status == 0) return;
  if (status == kOutOfMemory) throw OutOfMemory(text(call, " found no memory"));
  const char* reason = nullptr;
  driver().error_string.call(status, &reason);
  throw DeviceError(
      text(call, " failed with CUDA error ", status, ": ", reason != nullptr ? reason : "unknown"));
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
  return found;
}

}  // namespace
}  // namespace cuda

const std::vector<DeviceInfo>& cuda_devices() {
  static const Birthplace birthplace;
  static const auto* const infos = [] {
    try {
      return new std::vector(cuda::find_devices());
    } catch (const DeviceError&) {
      return new std::vector<DeviceInfo>;
    }
  }();
  if (!infos->empty() && birthplace.forked()) refuse_after_fork("CUDA");
  return *infos;
}

}  // namespace pinfeed::detail
