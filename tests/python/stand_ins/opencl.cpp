// Preloaded, it makes the machine's OpenCL devices seem to be what $SEEMS says:
//   gpus       each is two GPUs
//   embedded   each has the embedded profile; "embedded64" has 64-bit integers as well
//   small      a buffer has 48 MiB at most
//   full       a buffer's first write finds no resources
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

constexpr cl_ulong kSmall = 48 << 20;

bool seems(std::string_view what) {
  return std::string_view(std::getenv("SEEMS")).starts_with(what);  // NOLINT(concurrency-mt-unsafe)
}

template <class Function>
Function* real(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name));
}

template <class T>
cl_int answer(const T& value, void* out, std::size_t* size) {
  if (out != nullptr) std::memcpy(out, &value, sizeof value);
  if (size != nullptr) *size = sizeof value;
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  const cl_int status = real(clGetDeviceIDs, __func__)(platform, type, room, devices, count);
  if (status != CL_SUCCESS || !seems("gpus")) return status;
  if (count != nullptr) *count = 2;
  if (devices != nullptr) devices[1] = devices[0];
  return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t room, void* out,
                       std::size_t* size) {
  if (name == CL_DEVICE_TYPE && seems("gpus"))
    return answer<cl_device_type>(CL_DEVICE_TYPE_GPU, out, size);
  if (name == CL_DEVICE_PROFILE && seems("embedded")) return answer("EMBEDDED_PROFILE", out, size);
  if (name == CL_DEVICE_EXTENSIONS && seems("embedded64"))
    return answer("cles_khr_int64", out, size);
  if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && seems("small")) return answer(kSmall, out, size);
  return real(clGetDeviceInfo, __func__)(device, name, room, out, size);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host,
                      cl_int* status) {
  if (seems("small") && bytes > kSmall) std::abort();
  return real(clCreateBuffer, __func__)(context, flags, bytes, host, status);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, std::size_t at,
                            std::size_t bytes, const void* from, cl_uint waits,
                            const cl_event* wait_list, cl_event* event) {
  if (seems("full")) return CL_OUT_OF_RESOURCES;
  return real(clEnqueueWriteBuffer, __func__)(queue, buffer, blocks, at, bytes, from, waits,
                                              wait_list, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
