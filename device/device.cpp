#include "pinfeed/device.h"

#include <array>
#include <utility>

#include "core/text.h"
#include "device/backend.h"
#include "device/choice.h"
#include "device/cuda/cuda.h"
#include "device/host.h"
#include "device/opencl/opencl.h"

namespace pinfeed {
namespace {

using detail::text;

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
  for (const auto* listed : {&detail::cuda_devices(), &detail::opencl_devices()}) {
    all.insert(all.end(), listed->begin(), listed->end());
  }
  return all;
}

Device::Device() : Device(detail::host_device()) {}

Device::Device(std::shared_ptr<detail::Backend> backend, std::shared_ptr<detail::Stream> stream)
    : backend_(std::move(backend)), stream_(std::move(stream)) {}

Device Device::open(std::string_view id) {
  const DeviceInfo& found = detail::find_device(id);
  if (found.kind == DeviceKind::cuda) return detail::open_cuda(found.index);
  return found.kind == DeviceKind::opencl ? detail::open_opencl(found.index) : Device();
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
    detail::wait_quietly(stream_->record());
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
