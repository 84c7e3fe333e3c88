#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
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

/// The newest that is not newer than the driver, which could not load its output. A name without a
/// folder also finds a copy that is already in the process, such as a framework's.
void* find_library() {
  int version = 0;
  call(driver().version, &version);
  const char* home = std::getenv("CUDA_HOME");  // NOLINT(concurrency-mt-unsafe)
  const std::string toolkit = text(home != nullptr ? home : "/usr/local/cuda", "/lib64/");
  for (int major = version / 1000; major >= 11; --major) {
    const std::string name = text("libnvrtc.so.", major, major == 11 ? ".2" : "");
    for (const std::string& path : {name, toolkit + name}) {
      if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
    }
  }
  throw DeviceError(text("CUDA kernels need NVRTC, and libnvrtc.so.", version / 1000,
                         " was not found. Install a CUDA build of PyTorch or JAX, NVIDIA's NVRTC "
                         "wheel, or the CUDA toolkit (and set CUDA_HOME)"));
}

const Nvrtc& nvrtc() {
  static const Nvrtc loaded{find_library()};
  return loaded;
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
  const Nvrtc& api = nvrtc();
  int count = 0;
  api.architecture_count.call(&count);
  std::vector<int> known(count);
  api.architectures.call(known.data());
  // For a GPU that this NVRTC does not know, make an older one's PTX for the driver to finish. The
  // list has gaps: 12.8 knows 10.1 and 12.0, but not 10.3.
  std::erase_if(known, [&](int listed) { return listed > architecture; });
  const bool native = known.empty() || architecture == known.back();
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

std::string nvrtc_version() {
  try {
    int major = 0;
    int minor = 0;
    cuda::nvrtc().version.call(&major, &minor);
    return text(major, ".", minor);
  } catch (const DeviceError&) {
    return "";
  }
}

}  // namespace pinfeed::detail
