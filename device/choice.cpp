#include "device/choice.h"

#include <algorithm>
#include <stdexcept>

#include "core/spelling/number.h"
#include "core/system/local_ranks.h"
#include "core/text.h"
#include "device/cuda/cuda.h"
#include "device/host.h"
#include "device/opencl/opencl.h"

namespace pinfeed::detail {
namespace {

/// The GPUs that ranks can share out. OpenCL lists a processor's built-in one beside the others, so
/// there the models must agree.
std::vector<const DeviceInfo*> peers_of(const DeviceInfo& device) {
  if (!device.is_gpu) return {&device};
  const bool is_cuda = device.kind == DeviceKind::cuda;
  std::vector<const DeviceInfo*> peers;
  for (const DeviceInfo& other : is_cuda ? cuda_devices() : opencl_devices()) {
    if (is_cuda || (other.name == device.name && other.driver == device.driver))
      peers.push_back(&other);
  }
  return peers;
}

const DeviceInfo& for_this_rank(const DeviceInfo& first) {
  const std::vector<const DeviceInfo*> peers = peers_of(first);
  return *peers[local_ranks().rank % peers.size()];
}

const DeviceInfo& find_best() {
  if (!cuda_devices().empty()) {
    const DeviceInfo& cuda = for_this_rank(cuda_devices().front());
    if (!nvrtc_version(cuda.index).empty()) return cuda;
  }
  const std::vector<DeviceInfo>& opencl = opencl_devices();
  return !opencl.empty() && opencl.front().is_gpu ? for_this_rank(opencl.front())
                                                  : host_device().info();
}

std::string why_none(bool is_cuda) {
  if (is_cuda) return cuda_failure() + "; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  return opencl_failure();
}

}  // namespace

const DeviceInfo& find_device(std::string_view id) {
  if (id == "cpu") return host_device().info();
  if (id == "auto") return find_best();

  const std::size_t colon = id.find(':');
  const std::string_view kind = id.substr(0, colon);
  const std::string_view number = colon == std::string_view::npos ? "0" : id.substr(colon + 1);
  const std::optional<unsigned> index = spelled_number<unsigned>(number);
  if ((kind != "cuda" && kind != "opencl") || !index) {
    throw std::invalid_argument(
        text("device must be 'cpu', 'opencl[:N]', 'cuda[:N]' or 'auto', not '", id, "'"));
  }
  const std::vector<DeviceInfo>& listed = kind == "cuda" ? cuda_devices() : opencl_devices();
  if (*index < listed.size()) return listed[*index];
  std::string present;
  for (const DeviceInfo& info : listed) present += text(" ", info.id, " (", info.name, ")");
  throw DeviceError(text("there is no device '", id, "': ",
                         listed.empty() ? why_none(kind == "cuda") : "this machine has" + present));
}

std::size_t count_like(const DeviceInfo& device) { return peers_of(device).size(); }

}  // namespace pinfeed::detail
