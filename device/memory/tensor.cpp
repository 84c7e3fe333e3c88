#include "pinfeed/tensor.h"

#include <array>
#include <mutex>
#include <optional>
#include <utility>

#include "core/text.h"
#include "device/opencl/opencl.h"

namespace pinfeed {
namespace {

Side other(Side side) { return side == Side::host ? Side::device : Side::host; }

}  // namespace

std::size_t TensorSpec::bytes() const {
  std::size_t total = size_of(dtype);
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(total, static_cast<std::size_t>(extent), &total)) {
      throw std::invalid_argument("a tensor's shape is negative or too large");
    }
  }
  return total;
}

Shape TensorSpec::strides() const {
  if (layout == Layout::channels_last && shape.size() == 4) {
    return {shape[1] * shape[2] * shape[3], 1, shape[3] * shape[1], shape[1]};
  }
  if (layout == Layout::channels_last && shape.size() == 3)
    return {1, shape[2] * shape[0], shape[0]};
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

struct Tensor::State {
  State(Device on, TensorSpec of, Buffer pooled)
      : device(std::move(on)),
        spec(std::move(of)),
        buffer(std::move(pooled)),
        memory(buffer->memory()) {}
  State(Device on, TensorSpec of, std::unique_ptr<detail::Memory> theirs,
        std::shared_ptr<State> owner = {})
      : device(std::move(on)),
        spec(std::move(of)),
        whole(std::move(owner)),
        wrapped(std::move(theirs)),
        memory(*wrapped) {}

  const Device device;
  const TensorSpec spec;
  std::optional<Buffer> buffer;        // its queues are under mutex
  const std::shared_ptr<State> whole;  // of which `wrapped` is a part, if it is one
  const std::unique_ptr<detail::Memory> wrapped;
  detail::Memory& memory;  // of whichever of the two there is

  std::mutex mutex;
  bool mapped = false;           // under mutex
  std::optional<Tensor> mirror;  // under mutex; made when first asked for, and never on the host
  std::optional<Side> stale = Side::host;  // under mutex; at most one side lags
  std::array<bool, 2> locked{};            // under mutex; by Side

  /// Readies one side for an access.
  void prepare(Side side, Access access) {
    if (mapped) throw std::logic_error("the tensor is mapped: let the Mapping end first");
    if (device.is_host()) return;
    if (side == Side::host && !mirror) mirror.emplace(Device(), spec);
    if (stale == side) {
      if (is_locked(side)) {
        if (access == Access::read) return;
        throw std::logic_error(
            "both sides of the tensor would be changed: unlock the stale side before writing to "
            "it");
      }
      if (access != Access::write) refresh(side);
      stale.reset();
    }
    if (access != Access::read) stale = other(side);
  }

  bool is_locked(Side side) const { return locked.at(static_cast<std::size_t>(side)); }

  void refresh(Side side) {
    std::byte* host = mirror->host().data();
    if (side == Side::host) {
      device.stream().read(host, memory, 0, spec.bytes());
    } else {
      device.stream().write(memory, 0, host, spec.bytes());
    }
    device.finish();  // the mirror is the caller's to change from here on
  }

  /// Gives the host the device side's bytes.
  std::byte* map(Access access) {
    if (!device.stream().can_map()) return map_mirror(access);
    prepare(Side::device, access);
    std::byte* data = device.stream().map(memory, access);
    try {
      device.finish();
    } catch (const DeviceError&) {
      unmap(data);  // or the pool would lend a mapped buffer to a kernel
      throw;
    }
    return data;
  }

  /// The mirror stands in, and goes to the device when that side is next asked for.
  std::byte* map_mirror(Access access) {
    const bool sides_must_differ = access == Access::read
                                       ? stale && is_locked(*stale)
                                       : is_locked(Side::host) || is_locked(Side::device);
    if (sides_must_differ && !device.is_host()) {
      throw std::logic_error(detail::text("a tensor on ", device.info().id,
                                          " is mapped through its host side: unlock it first"));
    }
    prepare(Side::host, access);
    return mirror ? mirror->host().data() : memory.host();
  }

  void unmap(std::byte* data) noexcept {
    try {
      device.stream().unmap(memory, data);
    } catch (const DeviceError&) {  // the queue's next user meets the same failure
    }
  }
};

Tensor::Tensor(BufferPool& pool, TensorSpec spec, const Device* queue) {
  Buffer buffer = pool.acquire({.bytes = spec.bytes(), .queue = queue});
  state_ = std::make_shared<State>(pool.device(), std::move(spec), std::move(buffer));
}

Tensor::Tensor(const Device& device, TensorSpec spec) {
  Buffer buffer = BufferPool(device).acquire(spec.bytes());
  state_ = std::make_shared<State>(device, std::move(spec), std::move(buffer));
}

Tensor::Tensor(std::shared_ptr<State> state) : state_(std::move(state)) {}

Tensor Tensor::wrap(const Device& device, cl_mem buffer, TensorSpec spec) {
  std::unique_ptr<detail::Memory> memory = detail::wrap_opencl(device, buffer);
  if (memory->size() < spec.bytes()) {
    throw std::invalid_argument(detail::text("Tensor::wrap: the buffer has ", memory->size(),
                                             " bytes, and the tensor needs ", spec.bytes()));
  }
  return Tensor(std::make_shared<State>(device, std::move(spec), std::move(memory)));
}

Tensor Tensor::part(std::size_t offset, TensorSpec spec) const {
  auto memory = device().backend().part_of(state_->memory, offset, spec.bytes());
  return Tensor(std::make_shared<State>(device(), std::move(spec), std::move(memory), state_));
}

const TensorSpec& Tensor::spec() const { return state_->spec; }

const Device& Tensor::device() const { return state_->device; }

Tensor Tensor::mirror(Access access) const {
  const std::lock_guard lock(state_->mutex);
  state_->prepare(Side::host, access);
  return state_->mirror.value_or(*this);
}

std::span<std::byte> Tensor::host(Access access) const {
  return {mirror(access).state_->memory.host(), spec().bytes()};
}

detail::Memory& Tensor::memory(Access access) const {
  const std::lock_guard lock(state_->mutex);
  state_->prepare(Side::device, access);
  return state_->memory;
}

void* Tensor::handle(Access access) const { return memory(access).handle(); }

cl_mem Tensor::cl_buffer(Access access) const {
  if (device().info().kind != DeviceKind::opencl) {
    throw std::logic_error(detail::text("a tensor on ", device().info().id, " has no cl_mem"));
  }
  return static_cast<cl_mem>(handle(access));
}

void Tensor::lock(Side side) const {
  const std::lock_guard lock(state_->mutex);
  // A mirror that does not exist yet has no contents to keep.
  if (side == Side::host && !state_->mirror) state_->prepare(side, Access::read);
  state_->locked.at(static_cast<std::size_t>(side)) = true;
}

void Tensor::unlock(Side side) const {
  const std::lock_guard lock(state_->mutex);
  state_->locked.at(static_cast<std::size_t>(side)) = false;
}

bool Tensor::is_stale(Side side) const {
  const std::lock_guard lock(state_->mutex);
  return !device().is_host() && state_->stale == side;
}

void Tensor::record_use(const Device& queue) const {
  State& owner = state_->whole ? *state_->whole : *state_;
  const std::lock_guard lock(owner.mutex);
  if (owner.buffer) owner.buffer->record_use(queue);
}

Mapping Tensor::map(Access access) const { return {*this, access}; }

Mapping::Mapping(Tensor tensor, Access access) : tensor_(std::move(tensor)) {
  Tensor::State& state = *tensor_.state_;
  const std::lock_guard lock(state.mutex);
  bytes_ = {state.map(access), state.spec.bytes()};
  state.mapped = true;
}

Mapping::~Mapping() {
  Tensor::State& state = *tensor_.state_;
  const std::lock_guard lock(state.mutex);
  state.mapped = false;
  state.unmap(bytes_.data());
}

}  // namespace pinfeed
