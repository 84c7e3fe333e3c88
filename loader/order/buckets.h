#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "loader/order/image_sizes.h"
#include "pinfeed/random.h"

namespace pinfeed::detail {

/// The samples of each of AspectBuckets' buckets, and their shuffle. Each bucket has a range of
/// positions to itself: first its samples, then padding. So a sample's position, and with it its
/// random draws, do not depend on the batch size or the world size.
class Buckets {
 public:
  /// Throws std::invalid_argument for a wrong sampler.
  static void check(const AspectBuckets& sampler);
  /// A sample of unknown size joins the fullest bucket, where it is surest to find a stand-in.
  Buckets(const AspectBuckets& sampler, std::shared_ptr<const ImageSizes> image_sizes);

  std::size_t count() const { return sizes_.size(); }
  Size size(std::size_t bucket) const { return sizes_[bucket]; }
  std::uint64_t samples_in(std::size_t bucket) const { return members_[bucket].size(); }
  /// A hash of which sample is in which bucket.
  const std::string& digest() const { return digest_; }

  static std::uint64_t first_position(std::size_t bucket) { return bucket * kRange; }
  bool is_padding(std::uint64_t position) const {
    return position % kRange >= samples_in(position / kRange);
  }
  /// Padding goes round to the bucket's first samples.
  std::size_t index_at(std::uint64_t seed, std::uint64_t epoch, std::uint64_t position) const;
  /// A sample to take the place of `failures` bad ones at `position`.
  std::size_t stand_in(std::uint64_t position, std::size_t failures, Random& draws) const;

 private:
  static constexpr std::uint64_t kRange = std::uint64_t{1} << 44;  // a step has less than 2^40

  std::vector<Size> sizes_;
  std::shared_ptr<const ImageSizes> image_sizes_;
  std::vector<std::vector<std::size_t>> members_;
  std::string digest_;
};

}  // namespace pinfeed::detail
