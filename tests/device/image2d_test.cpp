#include "pinfeed/image2d.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <random>
#include <thread>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/opencl.h"
#include "tests/support/throws.h"

namespace pinfeed::test::image2d {

/// What the driver seems to lack. The linker sends the library's calls through the two below.
enum class Lacks { nothing, images, formats };
std::atomic<Lacks> driver_lacks = Lacks::nothing;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
decltype(clGetDeviceInfo) __real_clGetDeviceInfo;
decltype(clCreateImage) __real_clCreateImage;

cl_int __wrap_clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t room, void* out,
                              std::size_t* size) {
  const cl_int status = __real_clGetDeviceInfo(device, name, room, out, size);
  if (name == CL_DEVICE_IMAGE_SUPPORT && driver_lacks == Lacks::images && out != nullptr) {
    *static_cast<cl_bool*>(out) = CL_FALSE;
  }
  return status;
}

cl_mem __wrap_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                            const cl_image_desc* shape, void* host, cl_int* status) {
  if (driver_lacks == Lacks::nothing) {
    return __real_clCreateImage(context, flags, format, shape, host, status);
  }
  *status = driver_lacks == Lacks::images ? CL_INVALID_OPERATION : CL_IMAGE_FORMAT_NOT_SUPPORTED;
  return nullptr;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

constexpr std::array<std::size_t, 3> kOrigin{};

std::vector<Route> routes_where(bool opencl) {
  std::vector<Route> routes = best_routes();
  std::erase_if(routes,
                [&](const Route& route) { return route.device.starts_with("opencl") != opencl; });
  return routes;
}

template <class T>
T hardware_info(const Device& device, cl_device_info name) {
  cl_device_id hardware = nullptr;
  clGetCommandQueueInfo(device.opencl_queue(), CL_QUEUE_DEVICE, sizeof(cl_device_id), &hardware,
                        nullptr);
  T value{};
  EXPECT_EQ(clGetDeviceInfo(hardware, name, sizeof value, &value, nullptr), CL_SUCCESS);
  return value;
}

std::array<std::size_t, 3> region_of(const Image2D& image) {
  const Size size = image.allocated_size();
  return {static_cast<std::size_t>(size.width), static_cast<std::size_t>(size.height), 1};
}

/// Queues a read of the whole image, through OpenCL's own call.
void queue_read_image(const Device& queue, const Image2D& image, Bytes& to) {
  to.resize(image.allocated_size().area() * 4 * size_of(image.dtype()));
  EXPECT_EQ(clEnqueueReadImage(queue.opencl_queue(), image.cl_image(), CL_FALSE, kOrigin.data(),
                               region_of(image).data(), 0, 0, to.data(), 0, nullptr, nullptr),
            CL_SUCCESS);
}

Bytes texels_of(const Image2D& image) {
  Bytes bytes;
  queue_read_image(image.device(), image, bytes);
  image.device().finish();
  return bytes;
}

/// A tensor that is up to date on the device.
Tensor tensor_of(const Device& device, const TensorSpec& spec, const void* bytes) {
  Tensor tensor(device, spec);
  std::memcpy(tensor.host(Access::write).data(), bytes, spec.bytes());
  tensor.handle();
  return tensor;
}

/// Holds a queue back for a moment, in which work that wrongly ignores it would run ahead.
class Pause {
 public:
  explicit Pause(const Device& queue)
      : gate_(queue), opener_([this] {
          std::this_thread::sleep_for(std::chrono::milliseconds(50));
          gate_.open();
        }) {}

 private:
  Gate gate_;
  std::jthread opener_;
};

class WithImages : public OnRoute {
 protected:
  void SetUp() override {
    if (hardware_info<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) {
      GTEST_SKIP() << "the device has no images";
    }
  }
  void TearDown() override { driver_lacks = Lacks::nothing; }

  /// Leaves an image of that size idle.
  void stock(BufferPool& from, Size size, DType dtype = DType::uint8) const {
    { const Image2D image(from, size, dtype, {.fresh = true}); }
    device.finish();
  }

  BufferPool pool{device};
};

// scripts/oclgrind.sh runs ImageCopies too, so its inputs are small and it holds no queue back.
using ImageCopies = WithImages;
using ImagePool = WithImages;
using WithoutImages = OnRoute;
INSTANTIATE_TEST_SUITE_P(, ImageCopies, testing::ValuesIn(routes_where(true)), route_name);
INSTANTIATE_TEST_SUITE_P(, ImagePool, testing::ValuesIn(routes_where(true)), route_name);
INSTANTIATE_TEST_SUITE_P(, WithoutImages, testing::ValuesIn(routes_where(false)), route_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ImageCopies);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ImagePool);

/// What an image of `allocated` texels must hold for one sample of a batch. `one` is an alpha of 1.
Bytes expected_texels(const TensorSpec& spec, const Bytes& batch, int sample, Size allocated,
                      std::uint32_t one) {
  const std::array axes = spec.layout == Layout::nhwc ? std::array{3, 1, 2} : std::array{1, 2, 3};
  const auto [channel_axis, y_axis, x_axis] = axes;
  const Shape strides = spec.strides();
  const std::size_t bytes = size_of(spec.dtype);
  Bytes texels;
  for (std::int64_t y = 0; y < allocated.height; ++y) {
    for (std::int64_t x = 0; x < allocated.width; ++x) {
      for (int channel = 0; channel < 4; ++channel) {
        const std::int64_t at = sample * strides[0] + channel * strides[channel_axis] +
                                std::min(y, spec.shape[y_axis] - 1) * strides[y_axis] +
                                std::min(x, spec.shape[x_axis] - 1) * strides[x_axis];
        std::uint32_t bits = channel == 3 ? one : 0;
        if (channel < spec.shape[channel_axis]) std::memcpy(&bits, &batch[at * bytes], bytes);
        if (spec.dtype == DType::bfloat16) texels.insert(texels.end(), 2, 0);  // the low half
        for (std::size_t i = 0; i < bytes; ++i) texels.push_back(bits >> 8 * i & 255);
      }
    }
  }
  return texels;
}

TEST_P(ImageCopies, EveryDTypeAndLayoutGoesThereAndBackBitForBit) {
  std::mt19937 random(19);
  for (const auto& [dtype, one] : {std::pair<DType, std::uint32_t>(DType::uint8, 255),
                                   {DType::float16, 0x3c00},
                                   {DType::bfloat16, 0x3f80},
                                   {DType::float32, 0x3f800000},
                                   {DType::int32, 1}}) {
    for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::channels_last}) {
      for (const int channels : {1, 2, 3, 4}) {
        SCOPED_TRACE(testing::Message() << name_of(dtype) << ", layout " << static_cast<int>(layout)
                                        << ", channels " << channels);
        const TensorSpec spec{
            layout == Layout::nhwc ? Shape{2, 3, 5, channels} : Shape{2, channels, 3, 5}, dtype,
            layout};
        // Bytes of 0 and 255 make many subnormals and NaNs.
        Bytes bytes(spec.bytes());
        for (std::uint8_t& byte : bytes) byte = random() % 2 == 0 ? random() : random() % 2 * 255;
        pool.trim();
        stock(pool, {4, 7}, dtype);

        const std::vector<Image2D> images = to_images(pool, tensor_of(device, spec, bytes.data()));
        ASSERT_EQ(images.size(), 2U);
        EXPECT_EQ(images[0].size(), Size(3, 5));
        EXPECT_EQ(texels_of(images[0]), expected_texels(spec, bytes, 0, {4, 7}, one));
        EXPECT_EQ(texels_of(images[1]), expected_texels(spec, bytes, 1, {3, 5}, one));
        const Tensor back(device, spec);
        copy_from_images(images, back);
        EXPECT_EQ(values(back), bytes);
      }
    }
  }
}

TEST_P(ImageCopies, ATensorOfTwoOrThreeDimensionsIsOneSample) {
  const Bytes bytes{1, 2, 3, 4};
  const auto texels = [&](const Shape& shape, Layout layout) {
    return texels_of(
        to_images(pool, tensor_of(device, {shape, DType::uint8, layout}, bytes.data())).at(0));
  };
  EXPECT_EQ(texels({2, 1, 2}, Layout::nchw), (Bytes{1, 3, 0, 255, 2, 4, 0, 255}));
  EXPECT_EQ(texels({1, 2, 2}, Layout::nhwc), (Bytes{1, 2, 0, 255, 3, 4, 0, 255}));
  EXPECT_EQ(texels({2, 1, 2}, Layout::channels_last), (Bytes{1, 2, 0, 255, 3, 4, 0, 255}));
  EXPECT_EQ(texels({1, 2}, Layout::nhwc), (Bytes{1, 0, 0, 255, 2, 0, 0, 255}));
}

TEST_P(ImageCopies, FloatsThatBfloat16CannotHoldAreRounded) {
  const std::array<std::uint32_t, 4> floats{0x3f808000, 0x3f818000, 0x3f808001, 0x7f800001};
  const Tensor rounded(device, {{2, 2}, DType::bfloat16});
  copy_from_images(to_images(pool, tensor_of(device, {{2, 2}}, floats.data())), rounded);
  EXPECT_EQ(values<std::uint16_t>(rounded),
            (std::vector<std::uint16_t>{0x3f80, 0x3f82, 0x3f81, 0x7fc0}));
}

TEST_P(ImagePool, ASamplerSeesTheEdgeOfALargerImageAsThatOfAnExactOne) {
  const char* source = R"(
    constant sampler_t linear =
        CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    kernel void corners(read_only image2d_t image, global float* out) {
      const int i = get_global_id(0);
      out[i] = read_imagef(image, linear, (float2)(i % 4, i / 4)).x;
    })";
  cl_program program =
      clCreateProgramWithSource(device.opencl_context(), 1, &source, nullptr, nullptr);
  ASSERT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS);
  cl_kernel kernel = clCreateKernel(program, "corners", nullptr);

  const std::array<float, 4> pixels{0, 8, 16, 32};
  const std::array<float, 16> expected{0, 4, 8, 8, 8, 14, 20, 20, 16, 24, 32, 32, 16, 24, 32, 32};
  BufferPool lavish(device, {.max_waste = 1});
  stock(lavish, 3, DType::float32);
  for (const bool exact : {false, true}) {
    const auto images =
        to_images(lavish, tensor_of(device, {{2, 2}}, pixels.data()), {.exact_size = exact});
    EXPECT_EQ(images[0].allocated_size(), Size(exact ? 2 : 3));
    const Tensor seen(device, {{16}});
    const std::array arguments{images[0].cl_image(), seen.cl_buffer(Access::write)};
    for (const cl_uint i : {0, 1}) clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]);
    const std::size_t items = expected.size();
    EXPECT_EQ(clEnqueueNDRangeKernel(device.opencl_queue(), kernel, 1, nullptr, &items, nullptr, 0,
                                     nullptr, nullptr),
              CL_SUCCESS);
    for (std::size_t i = 0; i < items; ++i) {
      EXPECT_NEAR(seen.host_as<float>()[i], expected[i], 0.25) << i << ", exact: " << exact;
    }
  }
  clReleaseKernel(kernel);
  clReleaseProgram(program);
}

TEST_P(ImagePool, ALoadersSamplesGoThereAndBackWhateverTheirLayout) {
  for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::channels_last}) {
    Loader loader(noise_source(2), {CenterCrop{{5, 7}}},
                  {.batch_size = 2, .layout = layout, .unequal = Unequal::list});
    const Tensor sample = loader.next_epoch().next().value().list("image").at(1);
    const Tensor there = tensor_of(device, sample.spec(), sample.host().data());
    const std::vector<Image2D> images = to_images(pool, there);
    EXPECT_EQ(images.at(0).size(), Size(5, 7));
    const Tensor back(device, sample.spec());
    copy_from_images(images, back);
    EXPECT_EQ(values(back), values(sample));
  }
}

TEST_P(ImagePool, PicksTheSmallestImageThatIsHighAndWideEnough) {
  for (const Size size : {Size(12, 12), Size(9, 12), Size(12, 9), Size(10, 13), Size(11, 11)}) {
    stock(pool, size);
  }
  stock(pool, 10, DType::float16);
  pool.acquire(std::size_t{10} * 10 * 4);
  const Image2D image(pool, 10, DType::uint8);
  EXPECT_EQ(image.size(), Size(10));
  EXPECT_EQ(image.allocated_size(), Size(11));
  EXPECT_EQ(pool.usage().allocations, 7U);
  EXPECT_EQ(Image2D(pool, 5, DType::uint8).allocated_size(), Size(5));  // max_waste
}

TEST_P(ImagePool, FreesAnImageThatARequestHasOutgrown) {
  stock(pool, {9, 10});
  stock(pool, {8, 12});  // smaller too, but wider
  const Image2D image(pool, 10, DType::uint8);
  EXPECT_EQ(pool.usage().idle_bytes, 8 * 12 * 4U);
}

TEST_P(ImagePool, CountsImagesWithBuffersAndFreesOneKindForTheOther) {
  BufferPool small(device, {.max_bytes = 1000});
  stock(small, 10, DType::float16);
  EXPECT_EQ(small.usage().idle_bytes, 800U);
  const Buffer buffer = small.acquire(500);
  const Image2D scratch(small, 5, DType::bfloat16, {.lifetime = Lifetime::scratch});
  EXPECT_EQ(small.usage().idle_bytes, 0U);
  EXPECT_EQ(small.usage().lasting_bytes, 500U);
  EXPECT_EQ(small.usage().scratch_bytes, 400U);
  EXPECT_TRUE(throws<DeviceError>("max_bytes", [&] { return Image2D(small, 6, DType::uint8); }));
}

TEST_P(ImagePool, AnImageOutlivesItsPool) {
  const Bytes bytes{1, 2, 3, 4, 5, 6};
  const TensorSpec spec{{2, 3}, DType::uint8};
  std::optional<BufferPool> brief(device);
  const std::vector<Image2D> images = to_images(*brief, tensor_of(device, spec, bytes.data()));
  brief.reset();
  const Tensor back(device, spec);
  copy_from_images(images, back);
  EXPECT_EQ(values(back), bytes);
}

TEST_P(ImagePool, ARecycledImageWaitsForItsLastReader) {
  const Device reader = device.with_new_queue();
  const std::array<std::uint8_t, 2> levels{1, 2};
  const Tensor first = tensor_of(device, {{1, 1}, DType::uint8}, &levels[0]);
  const Tensor second = tensor_of(device, first.spec(), &levels[1]);
  BufferPool tight(device, {.max_bytes = 8});  // one texel, and its scratch
  std::vector<Image2D> images = to_images(tight, first);
  device.finish();

  Bytes seen;
  const Pause pause(reader);
  queue_read_image(reader, images[0], seen);
  images[0].record_use(reader);
  images.clear();
  images = to_images(tight, second);
  reader.finish();
  EXPECT_EQ(seen, (Bytes{1, 0, 0, 255}));
  EXPECT_EQ(texels_of(images[0]), (Bytes{2, 0, 0, 255}));
  EXPECT_EQ(tight.usage().allocations, 2U);
}

TEST_P(ImagePool, ACopyKeepsItsPlaceAmongTheWorkOnTheTensorsQueue) {
  const Device other = device.with_new_queue();
  const Tensor tensor(other, {{1, 1}, DType::uint8});
  queue_fill(other, tensor.handle(Access::write), 1, 1);
  const std::vector<Image2D> images = to_images(pool, tensor);
  other.finish();
  std::uint8_t level = 1;
  for (const Device* held : {&other, static_cast<const Device*>(&device)}) {
    const Pause pause(*held);
    queue_fill(other, tensor.handle(Access::write), 1, ++level);
    copy_to_images(tensor, images);
    queue_fill(other, tensor.handle(Access::write), 1, 99);
    EXPECT_EQ(texels_of(images[0]), (Bytes{level, 0, 0, 255}));
    other.finish();
  }
}

TEST_P(ImagePool, RefusesATensorThatDoesNotMatch) {
  const std::vector<Image2D> images = to_images(pool, Tensor(device, {{2, 3}, DType::uint8}));
  const auto refuses = [&](std::string_view words, const Device& on, const TensorSpec& spec) {
    EXPECT_TRUE(throws<std::invalid_argument>(words, [&] { copy_to_images({on, spec}, images); }));
    EXPECT_TRUE(throws<std::invalid_argument>(words, [&] {
      copy_from_images(images, {on, spec});
    }));
  };
  refuses("2 to 4 dimensions", device, {{6}, DType::uint8});
  refuses("1 to 4 channels", device, {{5, 2, 3}, DType::uint8});
  refuses("2 samples", device, {{2, 1, 2, 3}, DType::uint8});
  refuses("3 high and 2 wide", device, {{3, 2}, DType::uint8});
  refuses("float16", device, {{2, 3}, DType::float16});
  refuses("no image format holds int64", device, {{2, 3}, DType::int64});
  refuses("another context", Device(), {{2, 3}, DType::uint8});
  EXPECT_THROW(Image2D(pool, {0, 3}, DType::uint8), std::invalid_argument);
}

TEST_P(ImagePool, RefusesAnImagePastTheDevicesLimitsAndKeepsItsIdleMemory) {
  const auto height = hardware_info<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
  const auto width = hardware_info<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
  stock(pool, 2);
  for (const Size size :
       {Size(static_cast<int>(height + 1), 1), Size(1, static_cast<int>(width + 1))}) {
    EXPECT_TRUE(throws<DeviceError>("at most", [&] { return Image2D(pool, size, DType::uint8); }));
  }
  EXPECT_EQ(pool.usage().idle_bytes, 16U);
}

TEST_P(ImagePool, ADriverWithoutImagesOrWithoutTheFormatGivesADeviceError) {
  const auto make = [&] { return Image2D(pool, 2, DType::float16); };
  driver_lacks = Lacks::images;
  EXPECT_TRUE(throws<DeviceError>("has no image objects", make));
  driver_lacks = Lacks::formats;
  EXPECT_TRUE(throws<DeviceError>("no RGBA images of float16", make));
  EXPECT_EQ(pool.usage().total_bytes(), 0U);
}

TEST_P(WithoutImages, TheHostAndCudaGiveADeviceError) {
  BufferPool pool(device);
  const Tensor tensor(pool, {{2, 3}, DType::uint8});
  EXPECT_TRUE(throws<DeviceError>("has no image objects", [&] { to_images(pool, tensor); }));
}

}  // namespace
}  // namespace pinfeed::test::image2d
