#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pinfeed/image.h"
#include "pinfeed/loader.h"
#include "pinfeed/source.h"

namespace pinfeed {

struct CheckOptions {
  /// 0 means default_threads().
  std::size_t threads = 0;
  DecodeOptions decoding{};
  /// Gets the number of samples done, on the calling thread, about 20 times a second and at the
  /// end. It may throw to stop the check.
  std::function<void(std::size_t)> progress{};
  /// Reads images as a loader with Color::raw does.
  bool raw = false;
};

/// Every count is of good samples.
struct CheckReport {
  struct SizeCount {
    Size size;
    std::size_t count = 0;
  };

  struct MaskClass {
    std::size_t masks = 0;  ///< in which it occurs
    std::uint64_t pixels = 0;
  };

  std::size_t good = 0;
  std::uint64_t bytes = 0;
  /// By ImageHeader::format. Pixels that were not encoded are "raw", as is all under
  /// CheckOptions::raw.
  std::map<std::string, std::size_t> formats;
  /// Upright sizes, commonest first.
  std::vector<SizeCount> sizes;
  /// By label, where that is an integer.
  std::map<std::int64_t, std::size_t> labels;
  /// In order of index.
  std::vector<BadSample> bad;
  /// Boxes by label.
  std::map<std::int64_t, std::size_t> box_labels;
  /// For each companion of masks, by class.
  std::map<std::string, std::map<std::int64_t, MaskClass>> mask_classes;
  /// In order of index, an entry for each box that is outside its image or has a side under 1. A
  /// loader clamps or drops such a box, and the sample counts as good.
  std::vector<BadSample> doubtful;
};

/// Reads and decodes every sample and its targets. Throws SourceError if the storage fails.
CheckReport check(const Source& source, const CheckOptions& options = {});

}  // namespace pinfeed
