// A CUDA driver for two GPUs of compute capability 7.0, which runs no kernel. It prints which GPUs
// get a context. cuInit returns $CUDA_INIT_STATUS.
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

template <class T>
int answer(T* out, T value) {
  *out = value;
  return 0;
}

void* const kHandle = stdout;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe)
extern "C" {

int cuInit(unsigned /*flags*/) {
  const char* status = std::getenv("CUDA_INIT_STATUS");
  return status != nullptr ? static_cast<int>(std::strtol(status, nullptr, 10)) : 0;
}
int cuGetErrorString(int /*status*/, const char** text) {
  return answer(text, "a driver mismatch");
}
int cuDriverGetVersion(int* version) { return answer(version, 13000); }
int cuDeviceGetCount(int* count) { return answer(count, 2); }
int cuDeviceGet(int* device, int index) { return answer(device, index); }
int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, size, "V100");
  return 0;
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return answer(bytes, std::size_t{1} << 30);
}
int cuDeviceGetAttribute(int* value, int name, int /*device*/) {
  return answer(value, name == 75 ? 7 : 0);
}
int cuDevicePrimaryCtxRetain(void** context, int device) {
  std::printf("context on %d\n", device);
  std::fflush(stdout);
  return answer(context, kHandle);
}
int cuMemAlloc_v2(void** memory, std::size_t bytes) { return answer(memory, std::malloc(bytes)); }
int cuMemHostAlloc(void** memory, std::size_t bytes) { return answer(memory, std::malloc(bytes)); }
int cuFuncGetAttribute(int* value) { return answer(value, 1024); }

#define DOES_NOTHING(name) \
  int name() { return 0; }
DOES_NOTHING(cuCtxPushCurrent_v2)
DOES_NOTHING(cuCtxPopCurrent_v2)
DOES_NOTHING(cuThreadExchangeStreamCaptureMode)
DOES_NOTHING(cuMemFree_v2)
DOES_NOTHING(cuMemFreeHost)
DOES_NOTHING(cuMemHostRegister_v2)
DOES_NOTHING(cuMemHostUnregister)
DOES_NOTHING(cuMemHostGetDevicePointer_v2)
DOES_NOTHING(cuMemGetInfo_v2)
DOES_NOTHING(cuMemcpyHtoDAsync_v2)
DOES_NOTHING(cuMemcpyDtoHAsync_v2)
DOES_NOTHING(cuMemcpyDtoDAsync_v2)
DOES_NOTHING(cuStreamCreate)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuStreamWaitEvent)
DOES_NOTHING(cuEventCreate)
DOES_NOTHING(cuEventDestroy_v2)
DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventQuery)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuEventElapsedTime)
DOES_NOTHING(cuModuleLoadData)
DOES_NOTHING(cuModuleUnload)
DOES_NOTHING(cuModuleGetFunction)
DOES_NOTHING(cuLaunchKernel)
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
