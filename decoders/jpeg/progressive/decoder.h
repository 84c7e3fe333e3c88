#pragma once

#include <optional>
#include <vector>

#include "decoders/jpeg/planes.h"
#include "decoders/jpeg/progressive/scans.h"

namespace pinfeed::detail {

/// Decodes a region of a progressive JPEG to libjpeg-turbo's pixels. Each scan is read only down to
/// the region's last row, and blocks outside the region are passed over without their values. It
/// holds one thread's working memory.
class ProgressiveDecoder {
 public:
  /// Returns nothing for an unusual or unfinished file, or for damage that could show in `region`.
  /// The caller leaves such a file to libjpeg-turbo.
  std::optional<ImageView> decode(Bytes file, const JpegHeader& header, Rect region,
                                  ImageBuffer& buffer);
  /// Like decode(), but stops at the planes, which it writes to `memory` as place_planes lays them
  /// out. `image` is from describe_frame.
  bool decode_planes(Bytes file, const JpegHeader& header, const kernel::ScanImage& image,
                     std::uint32_t* memory);

  /// Like decode(), but stops at the coefficients, which last until the next call.
  bool read_coefficients(Bytes file, JpegHeader header, const kernel::ScanImage& image);
  const Coefficients& coefficients(std::size_t component) const { return coefficients_[component]; }

 private:
  void prepare(const JpegHeader& header, const kernel::ScanImage& image);
  /// Fills in scan_ from the header's scan. Returns false if the scan is malformed, or does not
  /// give exactly the next bits of its coefficients.
  bool describe(const JpegHeader& header, const kernel::ScanImage& image);
  /// Reads one scan down to the window's last row. Returns the unread rest of the file, or nothing
  /// if the scan is damaged.
  std::optional<Bytes> read_scan(Bytes coded, unsigned restart_interval);
  bool transform(const Coefficients& coefficients, const Plane& plane);

  std::array<Coefficients, 3> coefficients_;
  /// For each component and coefficient, the lowest bit that is known, or -1.
  std::array<std::array<std::int8_t, 64>, 3> known_down_to_{};
  ProgressiveScan scan_;
  BlockGroup group_;  // all zeros between calls
  std::vector<std::uint8_t> segment_;
  std::vector<std::uint32_t> samples_;
};

}  // namespace pinfeed::detail
