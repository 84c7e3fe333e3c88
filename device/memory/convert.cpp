// Tensor::copy_to.
#include <utility>

#include "core/host_prelude.h"
#include "device/kernels/kernel.h"
#include "device/opencl/opencl.h"
#include "pinfeed/tensor.h"

namespace pinfeed {
namespace detail::kernel {
#include "device/memory/element.h"
}

namespace {

Shape as_nchw(const TensorSpec& spec) {
  const Shape& shape = spec.shape;
  if (shape.size() != 4 || spec.layout != Layout::nhwc) return shape;
  return {shape[0], shape[3], shape[1], shape[2]};
}

/// The rows and columns of the matrices in `from` that must be transposed to give `to`.
std::pair<std::uint32_t, std::uint32_t> transposition(const TensorSpec& from,
                                                      const TensorSpec& to) {
  const Shape shape = as_nchw(from);
  if (shape != as_nchw(to)) throw std::invalid_argument("copy_to: the tensors' shapes differ");
  const bool planar = from.layout == Layout::nchw;
  if (shape.size() != 4 || planar == (to.layout == Layout::nchw)) return {1, 1};
  const std::int64_t channels = shape[1];
  const std::int64_t area = shape[2] * shape[3];
  if (std::max(channels, area) > UINT32_MAX) {
    throw std::invalid_argument("copy_to: the layout of planes past 2^32 elements cannot change");
  }
  return planar ? std::pair(channels, area) : std::pair(area, channels);
}

bool kernel_can_copy(const Tensor& from, const Tensor& to) {
  const Device& queue = to.device();
  if (queue.is_host() || queue.backend().handle() != from.device().backend().handle()) return false;
  return queue.info().kind != DeviceKind::opencl ||
         (detail::is_open_to_kernels(from.memory(Access::read), Access::read) &&
          detail::is_open_to_kernels(to.memory(Access::write), Access::write));
}

}  // namespace

void Tensor::copy_to(const Tensor& target) const {
  const auto [rows, columns] = transposition(spec(), target.spec());
  const std::size_t count = spec().bytes() / size_of(dtype());
  if (count == 0 || target.state_ == state_) return;
  const auto from_type = static_cast<std::uint32_t>(dtype());
  const auto to_type = static_cast<std::uint32_t>(target.dtype());
  const Device& queue = target.device();

  if (kernel_can_copy(*this, target)) {
    const auto program = detail::build_program(queue,
#include "convert.inc"
    );
    const detail::Memory& from = memory(Access::read);
    queue.stream().follow(device().stream());
    detail::Kernel(program, "convert")
        .launch(queue, {count}, from, detail::Written{target.memory(Access::write)}, from_type,
                to_type, rows, columns, count, count >> 32);
    device().stream().follow(queue.stream());  // so that nothing overwrites the source too soon
    return;
  }

  const Mapping from = map(Access::read);
  const Mapping to = target.map(Access::write);
  for (std::size_t index = 0; index < count; ++index) {
    detail::kernel::convert_element(
        reinterpret_cast<const std::uint8_t*>(from.bytes().data()), from_type,
        detail::kernel::transposed_index(index, rows, columns),
        reinterpret_cast<std::uint8_t*>(to.bytes().data()), to_type, index);
  }
}

}  // namespace pinfeed
