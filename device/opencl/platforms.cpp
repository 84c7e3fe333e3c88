#include "device/opencl/platforms.h"

#include <dlfcn.h>

#include <algorithm>

#include "core/system/process.h"
#include "core/text.h"
#include "device/backend.h"
#include "device/opencl/opencl.h"

namespace pinfeed::detail {
namespace {

template <class GetPlatforms>
std::vector<cl_platform_id> list_platforms(GetPlatforms get) {
  cl_uint count = 0;
  if (get(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (count == 0 || get(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  return platforms;
}

/// GPU containers often have NVIDIA's driver without the file that registers it. Its objects carry
/// their own dispatch table, so the ICD loader can use them once we have asked the driver directly.
std::vector<cl_platform_id> nvidia_platforms() {
  void* driver = dlopen("libnvidia-opencl.so.1", RTLD_NOW | RTLD_LOCAL);
  if (driver == nullptr) return {};
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  void* get = find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr;
  if (get == nullptr) return {};
  return list_platforms(reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(get));
}

bool is_gpu(const cl::Device& device) {
  // The type is a set of bits, and a simulator sets both.
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  return (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0;
}

/// Every device of every driver, usable or not.
std::vector<cl::Device> list_devices() {
  std::vector<cl_platform_id> platforms = list_platforms(clGetPlatformIDs);
  for (cl_platform_id platform : nvidia_platforms()) {
    if (std::ranges::count(platforms, platform) == 0) platforms.push_back(platform);
  }
  std::vector<cl::Device> found;
  for (cl_platform_id platform : platforms) {
    std::vector<cl::Device> devices;
    cl::Platform(platform).getDevices(CL_DEVICE_TYPE_ALL, &devices);
    found.insert(found.end(), devices.begin(), devices.end());
  }
  return found;
}

std::vector<cl::Device> usable_devices() {
  std::vector<cl::Device> found = list_devices();
  std::erase_if(found, [](const cl::Device& device) { return !why_unusable(device).empty(); });
  std::stable_partition(found.begin(), found.end(), is_gpu);
  return found;
}

template <class T>
T query(const cl::Device& device, cl_device_info name) {
  T value{};  // stays 0 on a driver too old to know the name
  clGetDeviceInfo(device(), name, sizeof value, &value, nullptr);
  return value;
}

}  // namespace

std::string why_unusable(const cl::Device& device) {
  const std::string version = device.getInfo<CL_DEVICE_VERSION>();
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return "it has " + version + ", and pinfeed needs 1.2";
  }
  if (version.ends_with("x86_64-pc-linux-gnu-generic")) {
    return "this PoCL is older than the CPU, and can compile nothing for it";
  }
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == 0) return "it is not available";
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == 0) return "it has no compiler";
  const bool has_long =
      device.getInfo<CL_DEVICE_PROFILE>() != "EMBEDDED_PROFILE" ||
      device.getInfo<CL_DEVICE_EXTENSIONS>().find("cles_khr_int64") != std::string::npos;
  return has_long ? "" : "it has the embedded profile, without 64-bit integers";
}

void check_allocation(cl_int status, const char* call) {
  if (status == CL_OUT_OF_RESOURCES) {
    throw OutOfMemory(text(call, " found no memory (OpenCL error ", status, ")"));
  }
  check_opencl(status, call);
}

void check_opencl(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    throw OutOfMemory(text(call, " found no memory (OpenCL error ", status, ")"));
  }
  throw DeviceError(text(call, " failed with OpenCL error ", status));
}

DeviceInfo describe(const cl::Device& device, int index) {
  // Where host and device share memory, a copy is wasted work.
  const bool shares_memory = query<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  std::vector transfers{Transfer::copy, Transfer::map};
  if (shares_memory) std::ranges::reverse(transfers);
  const auto svm = query<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
  if ((svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0) {
    transfers.insert(shares_memory ? transfers.begin() + 1 : transfers.end(), Transfer::svm);
  }
  return {.id = text("opencl:", index),
          .name = device.getInfo<CL_DEVICE_NAME>(),
          .driver = text(device.getInfo<CL_DEVICE_VERSION>(), ", driver ",
                         device.getInfo<CL_DRIVER_VERSION>()),
          .kind = DeviceKind::opencl,
          .index = index,
          .is_gpu = is_gpu(device),
          .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
          .transfers = transfers};
}

// Neither list is ever destroyed, because drivers may shut down before static destructors run.
const std::vector<cl::Device>& opencl_handles() {
  static const ForkGuard fork_guard;
  static const auto* const handles = new std::vector(usable_devices());
  if (fork_guard.forked()) refuse_after_fork("OpenCL");
  return *handles;
}

const std::vector<DeviceInfo>& opencl_devices() {
  static const auto* const infos = [] {
    auto* list = new std::vector<DeviceInfo>;
    for (const cl::Device& device : opencl_handles()) {
      list->push_back(describe(device, static_cast<int>(list->size())));
    }
    return list;
  }();
  return *infos;
}

std::string opencl_failure() {
  if (!opencl_handles().empty()) return {};
  std::string causes;
  for (const cl::Device& device : list_devices()) {
    causes += text(device.getInfo<CL_DEVICE_NAME>(), " cannot be used, because ",
                   why_unusable(device), "; ");
  }
  if (!causes.empty()) return causes + "install a newer driver";
  return "install your GPU's OpenCL driver (1.2 or later, with 64-bit integers), or "
         "pocl-opencl-icd to run on the CPU";
}

}  // namespace pinfeed::detail
