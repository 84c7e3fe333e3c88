#include "pinfeed/image2d.h"

#include <algorithm>
#include <climits>

#include "core/text.h"
#include "device/kernels/kernel.h"
#include "device/memory/loan.h"
#include "device/opencl/opencl.h"

namespace pinfeed {
namespace {

using detail::text;

constexpr const char* kTexelsSource =
#include "texels.inc"
    ;

/// The type of the channels of an image that holds `dtype`.
DType channel_type_for(DType dtype) {
  if (dtype == DType::int64 || dtype == DType::boolean) {
    throw std::invalid_argument(text("no image format holds ", name_of(dtype),
                                     ": convert to int32 or uint8 with Tensor::copy_to"));
  }
  return dtype == DType::bfloat16 ? DType::float32 : dtype;
}

/// A tensor's shape, read as a batch of samples.
struct BatchShape {
  std::size_t samples;
  std::size_t channels;
  Size size;
  bool planar;
};

BatchShape batch_shape_of(const TensorSpec& spec) {
  Shape shape = spec.shape;
  if (shape.size() < 2 || shape.size() > 4) {
    throw std::invalid_argument(
        text("a tensor of images has 2 to 4 dimensions, and this one has ", shape.size()));
  }
  if (shape.size() > 2 && spec.layout == Layout::nhwc) {
    std::rotate(shape.end() - 3, shape.end() - 1, shape.end());
  }
  shape.insert(shape.begin(), 4 - shape.size(), 1);
  if (shape[1] < 1 || shape[1] > static_cast<std::int64_t>(detail::kImageChannels)) {
    throw std::invalid_argument(text("an image holds 1 to 4 channels, and the tensor has ",
                                     shape[1], ". Check its layout"));
  }
  if (std::max(shape[2], shape[3]) > INT_MAX) {
    throw std::invalid_argument("the tensor's samples are too large for any image");
  }
  return {.samples = static_cast<std::size_t>(shape[0]),
          .channels = static_cast<std::size_t>(shape[1]),
          .size = {static_cast<int>(shape[2]), static_cast<int>(shape[3])},
          .planar = spec.layout == Layout::nchw};
}

/// The tensor's shape, if `images` has an image that matches each of its samples.
BatchShape match_images(const Tensor& tensor, std::span<const Image2D> images) {
  const BatchShape batch = batch_shape_of(tensor.spec());
  if (batch.samples != images.size()) {
    throw std::invalid_argument(text("the tensor has ", batch.samples, " samples, and there are ",
                                     images.size(), " images"));
  }
  for (const Image2D& image : images) {
    if (image.device().backend().handle() != tensor.device().backend().handle()) {
      throw std::invalid_argument(text("the tensor (on ", tensor.device().info().id,
                                       ") belongs to another context than the image: go through "
                                       "Tensor::copy_to"));
    }
    if (image.size() != batch.size) {
      throw std::invalid_argument(text("the tensor's samples are ", detail::describe(batch.size),
                                       ", and an image is ", detail::describe(image.size())));
    }
    if (image.dtype() != channel_type_for(tensor.dtype())) {
      throw std::invalid_argument(text("the tensor is ", name_of(tensor.dtype()),
                                       ", and an image is ", name_of(image.dtype()),
                                       ": convert it with Tensor::copy_to"));
    }
  }
  return batch;
}

/// Converts between a tensor and images, one sample after another through one scratch buffer.
/// `access` is what happens to the tensor.
void convert_samples(const Tensor& tensor, std::span<const Image2D> images, Access access) {
  const BatchShape batch = match_images(tensor, images);
  if (images.empty()) return;
  const bool packs = access == Access::read;
  const Device& queue = images.front().device();
  detail::Stream& stream = queue.stream();

  std::size_t scratch_bytes = 0;
  std::vector<detail::Stream*> streams{&tensor.device().stream()};
  for (const Image2D& image : images) {
    scratch_bytes = std::max(scratch_bytes, image.loan().extent.bytes());
    detail::Stream* own = &image.device().stream();
    if (std::ranges::count(streams, own) == 0) streams.push_back(own);
  }
  const detail::Loan scratch(images.front().loan().pool,
                             {{scratch_bytes}, Lifetime::scratch, &queue});
  detail::Memory& texels = *scratch.memory;
  detail::Kernel kernel(detail::build_program(queue, kTexelsSource),
                        packs ? "pack_texels" : "unpack_texels");
  detail::Memory& values = tensor.memory(access);
  if (!detail::is_open_to_kernels(values, access)) {
    throw std::invalid_argument(text("the flags of the tensor's cl_mem forbid kernels to ",
                                     packs ? "read" : "write", " it"));
  }

  const auto type = static_cast<std::uint32_t>(tensor.dtype());
  const auto [height, width] = batch.size;
  for (detail::Stream* other : streams) stream.follow(*other);
  for (std::size_t sample = 0; sample < images.size(); ++sample) {
    const detail::Loan& image = images[sample].loan();
    if (packs) {
      kernel.launch(queue, {image.extent.width, image.extent.height}, values,
                    detail::Written{texels}, type, sample, batch.channels, width, height,
                    batch.planar, image.extent.width);
      detail::copy_buffer_to_image(queue, texels, *image.memory, image.extent.size());
    } else {
      detail::copy_image_to_buffer(queue, *image.memory, texels, batch.size);
      kernel.launch(queue, {static_cast<std::size_t>(width), static_cast<std::size_t>(height)},
                    texels, detail::Written{values}, type, sample, batch.channels, width, height,
                    batch.planar);
    }
  }
  for (detail::Stream* other : streams) other->follow(stream);
}

}  // namespace

Image2D::Image2D(BufferPool& pool, Size size, DType dtype, const Image2DOptions& options)
    : size_(size) {
  if (size.height < 1 || size.width < 1) {
    throw std::invalid_argument(text("an image cannot be ", detail::describe(size)));
  }
  const detail::Extent extent{static_cast<std::size_t>(size.width),
                              static_cast<std::size_t>(size.height), channel_type_for(dtype)};
  // Before the pool frees its idle memory for an image that no room would make possible.
  detail::require_image_support(pool.device(), size);
  loan_ = std::make_unique<detail::Loan>(
      pool.state_, detail::LoanRequest{extent, options.lifetime, options.queue, options.fresh,
                                       options.exact_size});
}

Image2D::Image2D(Image2D&&) noexcept = default;
Image2D& Image2D::operator=(Image2D&&) noexcept = default;
Image2D::~Image2D() = default;

detail::Loan& Image2D::loan() const {
  if (!loan_) throw std::logic_error("the image was moved from");
  return *loan_;
}

Size Image2D::allocated_size() const { return loan().extent.size(); }

DType Image2D::dtype() const { return loan().extent.channel_type.value(); }

const Device& Image2D::device() const { return loan().queue; }

cl_mem Image2D::cl_image() const { return static_cast<cl_mem>(loan().memory->handle()); }

void Image2D::record_use(const Device& queue) { loan().record_use(queue); }

void copy_to_images(const Tensor& from, std::span<const Image2D> to) {
  convert_samples(from, to, Access::read);
}

void copy_from_images(std::span<const Image2D> from, const Tensor& to) {
  convert_samples(to, from, Access::write);
}

std::vector<Image2D> to_images(BufferPool& pool, const Tensor& tensor,
                               const Image2DOptions& options) {
  const BatchShape batch = batch_shape_of(tensor.spec());
  std::vector<Image2D> images;
  images.reserve(batch.samples);
  while (images.size() < batch.samples) {
    images.emplace_back(pool, batch.size, tensor.dtype(), options);
  }
  copy_to_images(tensor, images);
  return images;
}

}  // namespace pinfeed
