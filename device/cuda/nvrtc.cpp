#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/cuda/cuda.h"
#include "device/cuda/driver.h"

namespace pinfeed::detail {
namespace cuda {
namespace {

struct Nvrtc {
  using Size = Symbol<Handle, std::size_t*>;
  using Contents = Symbol<Handle, char*>;

  void* library;
  Symbol<int*, int*> version{library, "nvrtcVersion"};
  Symbol<int*> architecture_count{library, "nvrtcGetNumSupportedArchs"};
  Symbol<int*> architectures{library, "nvrtcGetSupportedArchs"};
  Symbol<Handle*, const char*, const char*, int, const char**, const char**> create{
      library, "nvrtcCreateProgram"};
  Symbol<Handle*> destroy{library, "nvrtcDestroyProgram"};
  Symbol<Handle, int, const char* const*> compile{library, "nvrtcCompileProgram"};
  Size log_size{library, "nvrtcGetProgramLogSize"};
  Contents log{library, "nvrtcGetProgramLog"};
  Size cubin_size{library, "nvrtcGetCUBINSize"};
  Contents cubin{library, "nvrtcGetCUBIN"};
  Size ptx_size{library, "nvrtcGetPTXSize"};
  Contents ptx{library, "nvrtcGetPTX"};
};

std::string version_of(const Nvrtc& api) {
  int major = 0;
  int minor = 0;
  api.version.call(&major, &minor);
  return text(major, ".", minor);
}

/// The compute capabilities that it knows, up to `architecture`, in rising order.
std::vector<int> targets_of(const Nvrtc& api, int architecture) {
  int count = 0;
  api.architecture_count.call(&count);
  std::vector<int> known(count);
  api.architectures.call(known.data());
  std::erase_if(known, [&](int listed) { return listed > architecture; });
  return known;
}

/// The newest that has not dropped the GPU, and is not newer than the driver, which could not load
/// its output. A name without a folder also finds a copy that is already in the process, such as a
/// framework's.
Nvrtc find_library(int architecture) {
  int version = 0;
  call(driver().version, &version);
  const char* home = std::getenv("CUDA_HOME");  // NOLINT(concurrency-mt-unsafe)
  const std::string toolkit = text(home != nullptr ? home : "/usr/local/cuda", "/lib64/");
  std::string too_new;
  for (int major = version / 1000; major >= 11; --major) {
    const std::string name = text("libnvrtc.so.", major, major == 11 ? ".2" : "");
    for (const std::string& path : {name, toolkit + name}) {
      void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (library == nullptr) continue;
      const Nvrtc api{library};
      if (!targets_of(api, architecture).empty()) return api;
      too_new = version_of(api);
    }
  }
  if (!too_new.empty()) {
    throw DeviceError(text("NVRTC ", too_new,
                           " no longer compiles for this GPU's compute capability, ",
                           architecture / 10, ".", architecture % 10,
                           ". Install an older one, such ", "as the wheel nvidia-cuda-nvrtc-cu12"));
  }
  throw DeviceError(text("CUDA kernels need NVRTC, and libnvrtc.so.", version / 1000,
                         " was not found. Install a CUDA build of PyTorch or JAX, NVIDIA's NVRTC "
                         "wheel, or the CUDA toolkit (and set CUDA_HOME)"));
}

/// A choice lasts, because the kernel cache's keys name it.
const Nvrtc& nvrtc_for(int architecture) {
  static std::mutex mutex;
  static auto* const chosen = new std::map<int, Nvrtc>;
  const std::lock_guard lock(mutex);
  if (!chosen->contains(architecture)) chosen->emplace(architecture, find_library(architecture));
  return chosen->at(architecture);
}

std::string fetch(Handle program, const Nvrtc::Size& size, const Nvrtc::Contents& contents) {
  std::size_t bytes = 0;
  size.call(program, &bytes);
  std::string result(bytes, '\0');
  contents.call(program, result.data());
  return result;
}

}  // namespace

std::string compile(const std::string& source, int architecture) {
  const Nvrtc& api = nvrtc_for(architecture);
  // For a GPU that this NVRTC does not know, make an older one's PTX for the driver to finish. The
  // list has gaps: 12.8 knows 10.1 and 12.0, but not 10.3.
  const std::vector<int> known = targets_of(api, architecture);
  const bool native = architecture == known.back();
  const std::string target =
      native ? text("-arch=sm_", architecture) : text("-arch=compute_", known.back());

  Handle program = nullptr;
  if (api.create.call(&program, source.c_str(), "pinfeed.cu", 0, nullptr, nullptr) != 0) {
    throw DeviceError("nvrtcCreateProgram failed");
  }
  const std::unique_ptr<Handle, int (*)(Handle*)> owner(&program, api.destroy.call);
  const std::array options{target.c_str(), kCompileOptions};
  if (api.compile.call(program, options.size(), options.data()) != 0) {
    throw DeviceError(text("a kernel does not compile with ", target, ":\n",
                           fetch(program, api.log_size, api.log).c_str()));
  }
  return native ? fetch(program, api.cubin_size, api.cubin) : fetch(program, api.ptx_size, api.ptx);
}

}  // namespace cuda

std::string nvrtc_version(int index) {
  try {
    return cuda::version_of(cuda::nvrtc_for(cuda::architecture_of(index)));
  } catch (const DeviceError&) {
    return "";
  }
}

}  // namespace pinfeed::detail
