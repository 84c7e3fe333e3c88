// From coefficients to pixels, in vector instructions chosen at run time.
#pragma once

#include <array>
#include <cstdint>

#include "decoders/jpeg/scan/description.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// Neighbouring blocks of a row, each in its own vector lane: coefficient i of block b is at
/// kBlocks * i + b.
struct alignas(64) BlockGroup {
  static constexpr std::size_t kBlocks = 8;
  std::array<int, 64 * kBlocks> coefficients{};
};

/// One component's window of samples.
struct Plane {
  std::uint32_t* words = nullptr;
  std::size_t stride = 0;  ///< words in a row, which is padded to whole groups
  std::array<int, 64> quantizer{};
};

/// Gives each component's window its place, one after another, and returns the bytes of them all.
std::size_t place_planes(kernel::ScanImage& image);
/// The planes that place_planes laid out, starting at `memory`.
std::array<Plane, 3> planes_in(const kernel::ScanImage& image, std::uint32_t* memory);

/// Runs the inverse DCT on a group, writes its eight rows of samples to `out`, and clears the
/// group. Returns false if a value is past the ranges of transform_block in idct.cl.
bool transform_group(BlockGroup& group, const Plane& plane, std::uint32_t* out);

/// Upsamples and converts `region` of the stored image, as pixels.cl does.
void convert_planes(const kernel::ScanImage& image, const std::array<Plane, 3>& planes, Rect region,
                    ImageView out);

}  // namespace pinfeed::detail
