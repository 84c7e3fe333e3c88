#include "pinfeed/device.h"

#include <array>
#include <charconv>
#include <utility>

#include "core/text.h"
#include "device/backend.h"
#include "device/cuda/cuda.h"
#include "device/host.h"
#include "device/opencl/opencl.h"

namespace pinfeed {
namespace {

using detail::text;

struct Driver {
  std::string_view prefix;
  const std::vector<DeviceInfo>& (*list)();
  Device (*open)(int index);
  std::string_view remedy;
};

constexpr std::array kDrivers{
    Driver{"cuda", detail::cuda_devices, detail::open_cuda,
           "NVIDIA's driver is missing or sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"},
    Driver{"opencl", detail::opencl_devices, detail::open_opencl,
           "install your GPU's OpenCL driver (1.2 or later), or pocl-opencl-icd to run on the CPU"},
};

Device open_best() {
  if (!detail::cuda_devices().empty() && !detail::nvrtc_version().empty()) {
    return detail::open_cuda(0);
  }
  const std::vector<DeviceInfo>& opencl = detail::opencl_devices();
  return !opencl.empty() && opencl.front().is_gpu ? detail::open_opencl(0) : Device();
}

void require_kind(const DeviceInfo& info, DeviceKind kind) {
  if (info.kind != kind) throw std::logic_error(text(info.id, " has no handles of that kind"));
}

}  // namespace

std::string_view name_of(Transfer transfer) {
  constexpr std::array<std::string_view, 5> kNames{"auto", "host", "copy", "map", "svm"};
  return kNames.at(static_cast<std::size_t>(transfer));
}

std::vector<DeviceInfo> devices() {
  std::vector all{Device().info()};
  for (const Driver& driver : kDrivers) {
    all.insert(all.end(), driver.list().begin(), driver.list().end());
  }
  return all;
}

Device::Device() : Device(detail::host_device()) {}

Device::Device(std::shared_ptr<detail::Backend> backend, std::shared_ptr<detail::Stream> stream)
    : backend_(std::move(backend)), stream_(std::move(stream)) {}

Device Device::open(std::string_view id) {
  if (id == "cpu") return {};
  if (id == "auto") return open_best();
  const std::size_t colon = id.find(':');
  const std::string_view number = colon == std::string_view::npos ? "0" : id.substr(colon + 1);
  unsigned index = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), index);
  for (const Driver& driver : kDrivers) {
    if (id.substr(0, colon) != driver.prefix) continue;
    if (error != std::errc{} || end != number.data() + number.size()) break;
    if (index < driver.list().size()) return driver.open(static_cast<int>(index));
    std::string present;
    for (const DeviceInfo& info : driver.list())
      present += text(" ", info.id, " (", info.name, ")");
    throw DeviceError(text("there is no device '", id, "': ",
                           present.empty() ? text(driver.remedy) : "this machine has" + present));
  }
  throw std::invalid_argument(
      text("device must be 'cpu', 'opencl[:N]', 'cuda[:N]' or 'auto', not '", id, "'"));
}

Device Device::adopt(cl_command_queue queue) { return detail::adopt_opencl(queue); }

Device Device::adopt(CUstream_st* stream, int index) { return detail::adopt_cuda(stream, index); }

const DeviceInfo& Device::info() const { return backend_->info(); }

Device Device::with_new_queue() const { return {backend_, backend_->new_stream()}; }

void Device::finish() const {
  detail::EventPtr end;
  try {
    end = stream_->record();
  } catch (const DeviceError&) {
    // The work may still be running, and a caller that unwinds frees what it reads and writes. If
    // this fails too, so has the device, which then runs nothing more.
    detail::settle(stream_->record());
    throw;
  }
  end->wait();
}

cl_context Device::opencl_context() const {
  require_kind(info(), DeviceKind::opencl);
  return static_cast<cl_context>(backend_->handle());
}

cl_command_queue Device::opencl_queue() const {
  require_kind(info(), DeviceKind::opencl);
  return static_cast<cl_command_queue>(stream_->handle());
}

CUstream_st* Device::cuda_stream() const {
  require_kind(info(), DeviceKind::cuda);
  return static_cast<CUstream_st*>(stream_->handle());
}

}  // namespace pinfeed
