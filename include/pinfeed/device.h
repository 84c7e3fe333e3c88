#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// OpenCL's and CUDA's own handle types, so that these headers need neither's.
// NOLINTBEGIN(bugprone-reserved-identifier)
using cl_context = struct _cl_context*;
using cl_command_queue = struct _cl_command_queue*;
using cl_mem = struct _cl_mem*;
// NOLINTEND(bugprone-reserved-identifier)
struct CUstream_st;

namespace pinfeed {

namespace detail {
class Backend;
class Stream;
}  // namespace detail

enum class DeviceKind { cpu, opencl, cuda };

/// How a ring slot's bytes reach the device.
enum class Transfer {
  automatic,  ///< the best that the device offers
  host,       ///< no device: aligned host memory
  copy,       ///< an asynchronous write from pinned memory that stays mapped
  map,        ///< the pinned buffer is unmapped, read by kernels, and mapped again
  svm,        ///< fine-grained shared virtual memory
};

std::string_view name_of(Transfer transfer);

/// How hard to look for each kernel's best work-group size. It is measured on the first batch, is
/// kept in the cache folder, and never changes a result.
enum class Tuning {
  automatic,  ///< fast on a GPU, else off
  off,
  fast,
  wide,
};

struct DeviceInfo {
  std::string id;    ///< what Device::open takes: "cpu", "opencl:0", "cuda:1"
  std::string name;  ///< the hardware's own name
  std::string driver;
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;
  bool is_gpu = false;
  std::size_t memory_bytes = 0;
  std::vector<Transfer> transfers;  ///< those that it offers, best first
};

/// The host, then each back end's devices with GPUs first.
std::vector<DeviceInfo> devices();

/// A context and one in-order queue on it. Copies share both, and are safe on any thread.
class Device {
 public:
  /// The host.
  Device();
  /// "cpu", "opencl[:N]", "cuda[:N]", or "auto" for a GPU if there is one and else the host.
  /// Under "auto" the ranks of one machine take its GPUs in turn, by local rank. Throws DeviceError
  /// if a named device is missing, and std::invalid_argument for any other name.
  static Device open(std::string_view id);
  /// The caller's in-order queue, with its context and device. They are retained.
  static Device adopt(cl_command_queue queue);
  /// The caller's stream in the primary context of CUDA device `index`; null is the default stream.
  /// It must outlive every Device and Tensor that uses it.
  static Device adopt(CUstream_st* stream, int index);

  const DeviceInfo& info() const;
  bool is_host() const { return info().kind == DeviceKind::cpu; }
  /// The same context with a new queue, whose work overlaps this one's.
  Device with_new_queue() const;
  /// Sleeps until everything queued so far is done.
  void finish() const;

  /// OpenCL's handles, which the Device keeps alive. Other back ends throw std::logic_error.
  cl_context opencl_context() const;
  cl_command_queue opencl_queue() const;
  /// CUDA's, likewise.
  CUstream_st* cuda_stream() const;

  // For the library's own use: these types are not public.
  Device(std::shared_ptr<detail::Backend> backend, std::shared_ptr<detail::Stream> stream);
  detail::Backend& backend() const { return *backend_; }
  detail::Stream& stream() const { return *stream_; }

 private:
  std::shared_ptr<detail::Backend> backend_;
  std::shared_ptr<detail::Stream> stream_;
};

}  // namespace pinfeed
