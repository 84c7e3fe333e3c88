// OpenCL image objects, for kernels that sample their input.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pinfeed/buffer_pool.h"
#include "pinfeed/tensor.h"

namespace pinfeed {

struct Image2DOptions {
  /// Accept no image that is larger than asked for. A sampler needs this if it has normalized
  /// coordinates, or any addressing but CLK_ADDRESS_CLAMP_TO_EDGE and CLK_ADDRESS_NONE.
  bool exact_size = false;
  /// These three are as in BufferRequest.
  Lifetime lifetime = Lifetime::lasting;
  bool fresh = false;
  const Device* queue = nullptr;
};

/// An `image2d_t` on loan from a BufferPool, under the same rules and in the same counts as a
/// Buffer. Destroying it gives it back, and it may outlive its pool. It is always CL_RGBA, the one
/// channel order that OpenCL 1.2 guarantees for all of these:
///
///     uint8              CL_UNORM_INT8     read_imagef gives the value divided by 255
///     float16            CL_HALF_FLOAT
///     float32, bfloat16  CL_FLOAT
///     int32              CL_SIGNED_INT32   for read_imagei
class Image2D {
 public:
  /// Uninitialised. Throws DeviceError if the pool's device has no images (the host and CUDA have
  /// none), allows none so large, or has no room.
  Image2D(BufferPool& pool, Size size, DType dtype, const Image2DOptions& options = {});
  Image2D(Image2D&&) noexcept;
  Image2D& operator=(Image2D&&) noexcept;
  ~Image2D();

  /// What was asked for. It is the top left part of allocated_size().
  Size size() const { return size_; }
  /// What get_image_dim gives in a kernel. A recycled image can be larger than size().
  Size allocated_size() const;
  /// Of its channels: float32 if bfloat16 was asked for.
  DType dtype() const;
  /// The queue that it was asked for with, on which it is ready.
  const Device& device() const;
  cl_mem cl_image() const;
  /// Says that `queue` uses the image too: see Buffer::record_use.
  void record_use(const Device& queue);

  detail::Loan& loan() const;  // for the library's own use

 private:
  Size size_;
  std::unique_ptr<detail::Loan> loan_;
};

/// Copies each sample of a tensor into an image of its size and dtype, bit for bit. A tensor of
/// four dimensions is a batch in its layout; one of three is one sample, and one of two is one
/// gray sample. It has 1 to 4 channels. Green and blue are 0 where it lacks them, and alpha is 1.
///
/// The texels outside size() repeat the nearest one inside. So with unnormalized coordinates,
/// CLK_ADDRESS_CLAMP_TO_EDGE gives what it would on an image of exactly that size.
///
/// It only queues work. That follows what is on the tensor's queue and the images' queues, and they
/// wait for it. It borrows scratch of one image's size from the first image's pool. A tensor of
/// another context, shape or dtype is a std::invalid_argument.
void copy_to_images(const Tensor& from, std::span<const Image2D> to);

/// The way back, under the same rules. It takes as many channels as the tensor has. A float that
/// bfloat16 cannot hold is rounded to nearest.
void copy_from_images(std::span<const Image2D> from, const Tensor& to);

/// An image from `pool` for each sample of the tensor, filled by copy_to_images.
std::vector<Image2D> to_images(BufferPool& pool, const Tensor& tensor,
                               const Image2DOptions& options = {});

}  // namespace pinfeed
