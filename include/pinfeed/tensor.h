#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "pinfeed/buffer_pool.h"
#include "pinfeed/device.h"
#include "pinfeed/types.h"

namespace pinfeed {

enum class Side { host, device };

struct TensorSpec {
  Shape shape;
  DType dtype = DType::float32;
  /// Says which axis of a four-dimensional shape holds the channels, and the strides.
  Layout layout = Layout::nchw;

  std::size_t bytes() const;
  /// In elements.
  Shape strides() const;
};

class Mapping;

/// A dense array on a device, with a lazy mirror on the host. A side is copied only when it is
/// asked for, is stale, and will be read. Copies of a Tensor share one buffer and one state.
class Tensor {
 public:
  /// Uninitialised. `queue` is the one that uses it first, if not the pool's own.
  Tensor(BufferPool& pool, TensorSpec spec, const Device* queue = nullptr);
  /// Uninitialised, and from no pool.
  Tensor(const Device& device, TensorSpec spec);

  /// The caller's own buffer, of `device`'s context. It is retained, and never recycled.
  static Tensor wrap(const Device& device, cl_mem buffer, TensorSpec spec);

  const TensorSpec& spec() const;
  const Shape& shape() const { return spec().shape; }
  DType dtype() const { return spec().dtype; }
  const Device& device() const;

  /// The host side. It is ready on return.
  std::span<std::byte> host(Access access = Access::read) const;
  template <class T>
  std::span<T> host_as(Access access = Access::read) const {
    const std::span<std::byte> bytes = host(access);
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  /// The host side as a host tensor, which does not keep the device's memory alive.
  Tensor mirror(Access access = Access::read) const;

  /// The device side, ready on device()'s queue: a cl_mem, a CUDA pointer or a host pointer.
  void* handle(Access access = Access::read) const;
  /// The same, checked to be OpenCL's.
  cl_mem cl_buffer(Access access = Access::read) const;

  /// The device side's bytes on the host, for one scope. A device that shares the host's memory
  /// copies nothing. Until the scope ends, every other access throws std::logic_error.
  Mapping map(Access access) const;

  /// Copies the values into a tensor of the same extents and any dtype, layout and device. Floats
  /// round to nearest; integers truncate and saturate. Within one context a kernel does it, on the
  /// target's queue.
  void copy_to(const Tensor& target) const;

  /// A locked side keeps its contents when the other changes. Writing to it while it is stale
  /// would leave both sides changed, and throws std::logic_error.
  void lock(Side side) const;
  void unlock(Side side) const;
  bool is_stale(Side side) const;

  /// Says that `queue` reads the tensor too: see Buffer::record_use.
  void record_use(const Device& queue) const;

  detail::Memory& memory(Access access) const;  // for the library's own use
  /// For the library's own use: some of the device side's bytes, as a tensor that keeps this alive.
  Tensor part(std::size_t offset, TensorSpec spec) const;

 private:
  friend class Mapping;
  struct State;
  explicit Tensor(std::shared_ptr<State> state);
  std::shared_ptr<State> state_;
};

/// See Tensor::map.
class Mapping {
 public:
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  friend class Tensor;
  Mapping(Tensor tensor, Access access);
  Tensor tensor_;
  std::span<std::byte> bytes_;
};

}  // namespace pinfeed
