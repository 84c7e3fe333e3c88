#pragma once

#include "tests/support/memory_source.h"

namespace pinfeed::test {

/// Each image has one object, at kObject: a box, an instance, and a mask that is 7 there and 0
/// elsewhere. Its keypoint is the box's top left corner.
struct AnnotatedSource : MemorySource {
  static constexpr Rect kObject{4, 3, 6, 8};

  explicit AnnotatedSource(const std::vector<Size>& of_images)
      : MemorySource({}), sizes(of_images) {
    for (const Size size : sizes) files.push_back(make_jpeg({.size = size}));
  }

  TargetSpec target_spec() const override { return {{{"mask"}}, true, false, true, true}; }
  void read(std::size_t index, Sample& sample) const override {
    MemorySource::read(index, sample);
    const Size size = sizes[index];
    sample.companions.resize(1);
    sample.companions[0].raw = RawImage{size, 1};
    const std::span<std::uint8_t> mask = sample.companions[0].allocate(size.area());
    std::ranges::fill(mask, 0);
    for (int y = kObject.y; y < kObject.y + kObject.height; ++y) {
      std::fill_n(&mask[y * size.width + kObject.x], kObject.width, 7);
    }
    const double left = kObject.x, right = left + kObject.width;
    const double top = kObject.y, bottom = top + kObject.height;
    sample.objects = {.boxes = {{left, top, right, bottom}},
                      .instances = {{{{left, top, right, top, right, bottom, left, bottom}}}},
                      .keypoints = {{left, top, 2}},
                      .keypoints_each = 1};
  }

  std::vector<Size> sizes;
};

}  // namespace pinfeed::test
