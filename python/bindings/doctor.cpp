// The facts and the measurement behind `pinfeed doctor`.
#include <cstring>

#include "core/files/cache.h"
#include "core/stopwatch.h"
#include "decoders/jpeg/libjpeg.h"
#include "device/cuda/cuda.h"
#include "device/opencl/opencl.h"
#include "pinfeed/circular_buffer.h"
#include "pinfeed/loader.h"
#include "python/bindings/bindings.h"
#include "render/host/resample_simd.h"

namespace pinfeed::python {
namespace {

/// Bytes a second through a ring, with the host's writing left out.
double transfer_rate(const Device& device, Transfer transfer) {
  constexpr std::size_t kSlotBytes = std::size_t{32} << 20;
  constexpr int kTimedSlots = 12;
  CircularBuffer ring(device, {kSlotBytes, 3, transfer});
  const auto pass = [&](int slots, bool touch) {
    for (int i = 0; i < slots; ++i) {
      WriteLease slot = ring.acquire().value();
      if (touch) std::memset(slot.bytes().data(), 0, kSlotBytes);
      slot.commit();
      ring.read();
    }
    device.finish();
  };
  pass(3, true);
  detail::Stopwatch watch;
  pass(kTimedSlots, false);
  return kTimedSlots * kSlotBytes / watch.lap();
}

/// Whether a kernel compiles, runs and gives the right value.
bool runs_kernels(const Device& device) {
  const Tensor whole(device, {{1}, DType::int32});
  const Tensor real(device, {{1}, DType::float32});
  whole.host_as<std::int32_t>(Access::write)[0] = 42;
  whole.copy_to(real);
  return real.host_as<float>()[0] == 42;
}

}  // namespace

void bind_doctor(py::module_& module) {
  module.def("host_facts", [] {
    using py::literals::operator""_a;
    return py::dict("simd"_a = detail::simd_target(), "libjpeg_turbo"_a = detail::libjpeg_version(),
                    "threads"_a = default_threads(),
                    "cache"_a = to_str(detail::cache_folder().string()));
  });
  module.def("nvrtc_version", &detail::nvrtc_version, ReleaseGil());
  module.def("cuda_failure", &detail::cuda_failure, ReleaseGil());
  module.def("opencl_failure", &detail::opencl_failure, ReleaseGil());
  module.def("runs_kernels", &runs_kernels, ReleaseGil());
  module.def("transfer_rate", &transfer_rate, ReleaseGil());
}

}  // namespace pinfeed::python
