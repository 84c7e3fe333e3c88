#pragma once

#include <string>
#include <vector>

#include "decoders/encoded_image.h"
#include "decoders/values/value_image.h"
#include "pinfeed/check.h"

namespace pinfeed::detail {

/// What one sample's targets hold.
struct TargetFindings {
  /// For each companion of masks, the pixels of each class.
  std::map<std::string, std::map<std::int64_t, std::uint64_t>> mask_pixels;
  /// What a loader accepts, but is probably a mistake.
  std::vector<std::string> doubts;
};

/// Decodes targets whole, for `check`. It holds one thread's working memory.
class TargetChecker {
 public:
  /// Throws SampleError for whatever would make a loader refuse the sample.
  TargetFindings examine(const Sample& sample, Size image, const TargetSpec& spec,
                         const CheckOptions& options);
  void decode_planes(const ValueImage& image);

 private:
  void examine_companion(const Sample& file, Size image, const CompanionSpec& spec,
                         const CheckOptions& options, TargetFindings& found);

  DecodeBuffers pixels_;
  ValueBuffers values_;
  std::vector<float> planes_;
};

}  // namespace pinfeed::detail
