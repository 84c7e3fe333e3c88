// Tensor::copy_to, against a reference in long double, which holds every value of every dtype.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>

#include "pinfeed/tensor.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test::copies {
namespace {

using Real = long double;
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr std::array kDTypes{DType::uint8, DType::float32, DType::float16, DType::bfloat16,
                             DType::int32, DType::int64,   DType::boolean};

/// An IEEE binary format, worked from its definition and not with bit tricks.
struct Format {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }

  Real value(std::uint64_t bits) const {
    const auto fraction = static_cast<Real>(bits % (1U << fraction_bits));
    const auto exponent = static_cast<int>((bits >> fraction_bits) % (1U << exponent_bits));
    Real size = std::ldexp((exponent > 0 ? 1 : 0) + std::ldexp(fraction, -fraction_bits),
                           std::max(exponent, 1) - bias());
    if (exponent > 2 * bias()) size = fraction == 0 ? kInfinity : NAN;
    return bits >> (exponent_bits + fraction_bits) != 0 ? -size : size;
  }

  Real nearest(Real exact) const {
    if (!std::isfinite(exact) || exact == 0) return exact;
    const Real step = std::ldexp(Real{1}, std::max(std::ilogb(exact), 1 - bias()) - fraction_bits);
    const Real rounded = std::nearbyint(exact / step) * step;
    return std::abs(rounded) < std::ldexp(Real{2}, bias()) ? rounded : exact * kInfinity;
  }
};

std::optional<Format> format_of(DType dtype) {
  if (dtype == DType::float32) return Format{8, 23};
  if (dtype == DType::float16) return Format{5, 10};
  if (dtype == DType::bfloat16) return Format{8, 7};
  return std::nullopt;
}

Real value_at(const Bytes& bytes, DType dtype, std::size_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes.at(index * size_of(dtype)), size_of(dtype));
  if (const auto format = format_of(dtype)) return format->value(bits);
  return dtype == DType::int32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

Real converted(Real value, DType to) {
  // As in PyTorch, a wide integer goes to a 16-bit float by way of float32.
  if (const auto format = format_of(to)) return format->nearest(Format{8, 23}.nearest(value));
  if (to == DType::boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  const Real end = std::ldexp(Real{1}, to == DType::uint8 ? 8 : to == DType::int32 ? 31 : 63);
  return std::clamp(std::trunc(value), to == DType::uint8 ? 0 : -end, end - 1) + 0;  // not -0
}

/// Every value of a narrow type. For float32 every exponent, with ties and their neighbours for
/// both 16-bit formats. For wide integers every magnitude.
Bytes specimens(DType dtype) {
  std::vector<std::uint64_t> patterns;
  std::mt19937_64 random(1);
  if (size_of(dtype) <= 2) {
    patterns.resize(dtype == DType::boolean ? 2 : 1U << (8 * size_of(dtype)));
    std::iota(patterns.begin(), patterns.end(), 0);
  } else if (dtype == DType::float32) {
    for (std::uint64_t top = 0; top < 512; ++top) {
      for (int bit = 12; bit <= 23; ++bit) {
        for (const std::uint64_t tie : {1U << bit, 3U << bit}) {
          for (const std::uint64_t near : {tie - 1, tie, tie + 1}) {
            patterns.push_back(top << 23 | near % (1U << 23));
          }
        }
      }
    }
    patterns.insert(patterns.end(), {0x477fefff, 0x477ff000});  // around float16's overflow
  } else {
    for (int bit = 0; bit < 64; ++bit) {
      const std::uint64_t power = std::uint64_t{1} << bit;
      for (const std::uint64_t size : {power - 1, power, power + 1, random() % power}) {
        patterns.insert(patterns.end(), {size, -size});
      }
    }
  }
  Bytes bytes(patterns.size() * size_of(dtype));
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    std::memcpy(&bytes[i * size_of(dtype)], &patterns[i], size_of(dtype));
  }
  return bytes;
}

Bytes copied(const Bytes& bytes, const Device& from, const TensorSpec& from_spec, const Device& to,
             const TensorSpec& to_spec) {
  const Tensor source(from, from_spec);
  const Tensor target(to, to_spec);
  std::memcpy(source.host(Access::write).data(), bytes.data(), bytes.size());
  source.copy_to(target);
  return values(target);
}

using Copies = OnRoute;
INSTANTIATE_TEST_SUITE_P(, Copies, testing::ValuesIn(best_routes()), route_name);

TEST_P(Copies, ConvertEveryPairOfDTypes) {
  for (const DType from : kDTypes) {
    const Bytes input = specimens(from);
    const std::size_t elements = input.size() / size_of(from);
    const Shape shape{static_cast<std::int64_t>(elements)};
    for (const DType to : kDTypes) {
      SCOPED_TRACE(testing::Message() << name_of(from) << " to " << name_of(to));
      const Bytes output = copied(input, device, {shape, from}, device, {shape, to});
      if (!device.is_host()) {
        EXPECT_TRUE(output == copied(input, {}, {shape, from}, {}, {shape, to}))
            << "the host's bytes differ";
        continue;
      }
      for (std::size_t i = 0; i < elements; ++i) {
        const Real given = value_at(input, from, i);
        const Real expected = converted(given, to);
        const Real actual = value_at(output, to, i);
        if (std::isnan(expected) && std::isnan(actual)) continue;
        if (actual == expected && std::signbit(actual) == std::signbit(expected)) continue;
        FAIL() << std::hexfloat << given << " became " << actual << ", not " << expected;
      }
    }
  }
}

/// Two images of 3 by 5 by 7, whose values count up in NCHW order.
template <class T>
std::pair<TensorSpec, Bytes> numbered(DType dtype, Layout layout) {
  std::vector<T> numbers(210);
  for (int number = 0; number < 210; ++number) {
    const int interleaved = number / 105 * 105 + number % 35 * 3 + number / 35 % 3;
    numbers[layout == Layout::nchw ? number : interleaved] = static_cast<T>(number);
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
  return {{layout == Layout::nhwc ? Shape{2, 5, 7, 3} : Shape{2, 3, 5, 7}, dtype, layout},
          Bytes(bytes, bytes + numbers.size() * sizeof(T))};
}

TEST_P(Copies, ConvertEveryPairOfLayoutsBetweenAnyTwoQueues) {
  constexpr std::array kLayouts{Layout::nchw, Layout::nhwc, Layout::channels_last};
  const std::vector<std::pair<Device, Device>> ways{
      {device, device}, {device, device.with_new_queue()}, {device, {}}, {{}, device}};
  for (const auto& [from_device, to_device] : ways) {
    for (const Layout from : kLayouts) {
      for (const Layout to : kLayouts) {
        const auto [from_spec, input] = numbered<std::uint8_t>(DType::uint8, from);
        const auto [to_spec, expected] = numbered<float>(DType::float32, to);
        EXPECT_EQ(copied(input, from_device, from_spec, to_device, to_spec), expected)
            << from_device.info().id << " to " << to_device.info().id << ", layout "
            << static_cast<int>(from) << " to " << static_cast<int>(to);
      }
    }
  }
}

TEST_P(Copies, RefuseOtherExtents) {
  const Tensor planar(device, {{2, 3, 5, 7}});
  for (const TensorSpec& other :
       {TensorSpec{{210}}, TensorSpec{{2, 3, 5, 7}, DType::float32, Layout::nhwc}}) {
    EXPECT_TRUE(throws<std::invalid_argument>("shapes differ",
                                              [&] { planar.copy_to(Tensor(device, other)); }));
  }
}

}  // namespace
}  // namespace pinfeed::test::copies
