// The part of the CUDA driver API that pinfeed uses. It is declared here and loaded at run time, so
// that one build runs with or without a driver, and building needs no toolkit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/cuda/library.h"

namespace pinfeed::detail::cuda {

/// A context, stream, event, module or function.
using Handle = void*;
using Pointer = std::uint64_t;

constexpr int kOutOfMemory = 2, kNotReady = 600;                     // statuses
constexpr int kComputeMajor = 75, kComputeMinor = 76;                // device attributes
constexpr int kMaxThreadsPerBlock = 0;                               // function attribute
constexpr unsigned kNonBlockingStream = 1;                           // stream flag
constexpr unsigned kBlockingSyncEvent = 1, kEventWithoutTiming = 2;  // event flags
constexpr unsigned kMapForKernels = 2;                               // flag for pinning
constexpr int kRelaxedCapture = 2;                                   // capture mode

struct Driver {
  void* library;
  Symbol<unsigned> init{library, "cuInit"};
  Symbol<int, const char**> error_string{library, "cuGetErrorString"};
  Symbol<int*> version{library, "cuDriverGetVersion"};
  Symbol<int*> device_count{library, "cuDeviceGetCount"};
  Symbol<int*, int> device{library, "cuDeviceGet"};
  Symbol<char*, int, int> device_name{library, "cuDeviceGetName"};
  Symbol<std::size_t*, int> device_memory{library, "cuDeviceTotalMem_v2"};
  Symbol<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};
  Symbol<Handle*, int> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
  Symbol<Handle> push_context{library, "cuCtxPushCurrent_v2"};
  Symbol<Handle*> pop_context{library, "cuCtxPopCurrent_v2"};
  Symbol<int*> exchange_capture_mode{library, "cuThreadExchangeStreamCaptureMode"};
  Symbol<Pointer*, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Symbol<Pointer> free{library, "cuMemFree_v2"};
  Symbol<void**, std::size_t, unsigned> allocate_pinned{library, "cuMemHostAlloc"};
  Symbol<void*> free_pinned{library, "cuMemFreeHost"};
  Symbol<void*, std::size_t, unsigned> pin{library, "cuMemHostRegister_v2"};
  Symbol<void*> unpin{library, "cuMemHostUnregister"};
  Symbol<Pointer*, void*, unsigned> address_of_pinned{library, "cuMemHostGetDevicePointer_v2"};
  Symbol<std::size_t*, std::size_t*> free_and_total{library, "cuMemGetInfo_v2"};
  Symbol<Pointer, const void*, std::size_t, Handle> write{library, "cuMemcpyHtoDAsync_v2"};
  Symbol<void*, Pointer, std::size_t, Handle> read{library, "cuMemcpyDtoHAsync_v2"};
  Symbol<Pointer, Pointer, std::size_t, Handle> copy{library, "cuMemcpyDtoDAsync_v2"};
  Symbol<Handle*, unsigned> create_stream{library, "cuStreamCreate"};
  Symbol<Handle> destroy_stream{library, "cuStreamDestroy_v2"};
  Symbol<Handle, Handle, unsigned> stream_wait{library, "cuStreamWaitEvent"};
  Symbol<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Symbol<Handle> destroy_event{library, "cuEventDestroy_v2"};
  Symbol<Handle, Handle> record_event{library, "cuEventRecord"};
  Symbol<Handle> query_event{library, "cuEventQuery"};
  Symbol<Handle> wait_event{library, "cuEventSynchronize"};
  Symbol<float*, Handle, Handle> elapsed_ms{library, "cuEventElapsedTime"};
  Symbol<Handle*, const void*> load_module{library, "cuModuleLoadData"};
  Symbol<Handle> unload_module{library, "cuModuleUnload"};
  Symbol<Handle*, Handle, const char*> function{library, "cuModuleGetFunction"};
  Symbol<int*, int, Handle> function_attribute{library, "cuFuncGetAttribute"};
  Symbol<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
         void**, void**>
      launch{library, "cuLaunchKernel"};
};

/// Throws DeviceError if there is no driver or it does not start.
const Driver& driver();
/// Device `index`'s compute capability: 90 for 9.0. Asking makes no context.
int architecture_of(int index);

/// Throws DeviceError, naming the call, unless `status` is 0.
void check(int status, const char* call);

template <class Function, class... Arguments>
void call(const Function& function, Arguments... arguments) {
  check(function.call(arguments...), function.name);
}

}  // namespace pinfeed::detail::cuda
