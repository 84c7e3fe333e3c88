#include "python/bindings/dlpack.h"

#include <array>
#include <cstdint>
#include <memory>

namespace pinfeed::python {
namespace {

// The binary layout of DLPack 1.0, stated here because distributions ship headers that predate it.
struct Description {
  void* data;
  std::int32_t device_type, device_number;
  std::int32_t axes;
  std::uint8_t type_code, type_bits;
  std::uint16_t type_lanes;
  std::int64_t *shape, *strides;
  std::uint64_t byte_offset;
};

struct Legacy {
  static constexpr const char* kCapsule = "dltensor";
  Description description;
  void* owner;
  void (*deleter)(Legacy*);
};

struct Versioned {
  static constexpr const char* kCapsule = "dltensor_versioned";
  static constexpr std::uint64_t kIsCopied = 2;
  std::uint32_t major = 1, minor = 0;
  void* owner;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Description description;
};

std::uint8_t type_code(DType dtype) {
  enum : std::uint8_t { kInt = 0, kUnsigned = 1, kFloat = 2, kBrainFloat = 4, kBool = 6 };
  if (dtype == DType::uint8) return kUnsigned;
  if (dtype == DType::int32 || dtype == DType::int64) return kInt;
  if (dtype == DType::bfloat16) return kBrainFloat;
  return dtype == DType::boolean ? kBool : kFloat;
}

/// It holds nothing of Python's: the deleter may run on any thread, without the GIL, after the
/// interpreter has gone.
template <class Managed>
struct Export {
  Tensor tensor;
  Shape shape = tensor.shape();
  Shape strides = tensor.spec().strides();
  Managed managed{};
};

template <class Managed>
py::capsule make_capsule(const Tensor& tensor, bool is_copy) {
  std::unique_ptr<Export<Managed>> owner(new Export<Managed>{tensor});
  const auto [device_type, device_number] = dlpack_device(tensor);
  Managed& managed = owner->managed;
  const bool is_empty = tensor.spec().bytes() == 0;
  managed.description = {is_empty ? nullptr : tensor.handle(Access::read_write),
                         device_type,
                         device_number,
                         static_cast<std::int32_t>(owner->shape.size()),
                         type_code(tensor.dtype()),
                         static_cast<std::uint8_t>(8 * size_of(tensor.dtype())),
                         1,
                         owner->shape.data(),
                         owner->strides.data(),
                         0};
  if constexpr (requires { managed.flags; }) managed.flags = is_copy ? Managed::kIsCopied : 0;
  managed.deleter = [](Managed* self) { delete static_cast<Export<Managed>*>(self->owner); };
  managed.owner = owner.release();
  return py::capsule(&managed, Managed::kCapsule, [](PyObject* capsule) {
    // A consumer renames the capsule when it takes the tensor over.
    if (PyCapsule_IsValid(capsule, Managed::kCapsule) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kCapsule));
    unused->deleter(unused);
  });
}

}  // namespace

std::pair<int, int> dlpack_device(const Tensor& tensor) {
  constexpr std::array kTypeByKind{1, 4, 2};  // CPU, OpenCL, CUDA
  const DeviceInfo& info = tensor.device().info();
  return {kTypeByKind.at(static_cast<std::size_t>(info.kind)), info.index};
}

py::capsule to_dlpack(const Tensor& tensor, bool versioned, bool is_copy) {
  return versioned ? make_capsule<Versioned>(tensor, is_copy)
                   : make_capsule<Legacy>(tensor, is_copy);
}

}  // namespace pinfeed::python
