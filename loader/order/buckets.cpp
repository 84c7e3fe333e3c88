#include "loader/order/buckets.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/hashing/digest.h"
#include "core/text.h"
#include "loader/order/permutation.h"

namespace pinfeed::detail {
namespace {

/// It orders buckets as the distance in log aspect ratio does, and keeps ties exact.
double aspect_mismatch(Size image, Size bucket) {
  const double wider = static_cast<double>(image.width) * bucket.height;
  const double taller = static_cast<double>(image.height) * bucket.width;
  return std::max(wider, taller) / std::min(wider, taller);
}

}  // namespace

void Buckets::check(const AspectBuckets& sampler) {
  constexpr std::size_t kMostBuckets = 65536;
  if (sampler.buckets.empty() || sampler.buckets.size() > kMostBuckets) {
    throw std::invalid_argument(text("AspectBuckets needs from 1 to ", kMostBuckets,
                                     " buckets, not ", sampler.buckets.size()));
  }
  for (const Size size : sampler.buckets) {
    if (size.height >= 1 && size.width >= 1) continue;
    throw std::invalid_argument(text("AspectBuckets: a bucket's sides must be at least 1, not (",
                                     size.height, ", ", size.width, ")"));
  }
}

Buckets::Buckets(const AspectBuckets& sampler, std::shared_ptr<const ImageSizes> image_sizes)
    : sizes_(sampler.buckets), image_sizes_(std::move(image_sizes)), members_(sizes_.size()) {
  std::vector<std::size_t> unknown;
  for (std::size_t index = 0; index < image_sizes_->size(); ++index) {
    const Size image = (*image_sizes_)[index];
    if (image == Size{}) {
      unknown.push_back(index);
      continue;
    }
    const auto mismatch = [&](Size bucket) { return aspect_mismatch(image, bucket); };
    members_[std::ranges::min_element(sizes_, {}, mismatch) - sizes_.begin()].push_back(index);
  }
  std::vector<std::size_t>& fullest =
      *std::ranges::max_element(members_, {}, [](const auto& members) { return members.size(); });
  // In order of index, so that mending a bad sample of this bucket moves no other.
  const auto first_unknown = fullest.insert(fullest.end(), unknown.begin(), unknown.end());
  std::ranges::inplace_merge(fullest, first_unknown);

  Digest digest;
  for (const std::vector<std::size_t>& members : members_) {
    digest.add(members.size());
    for (const std::size_t index : members) digest.add(index);
  }
  digest_ = text(std::hex, digest.value());
}

std::size_t Buckets::index_at(std::uint64_t seed, std::uint64_t epoch,
                              std::uint64_t position) const {
  const std::uint64_t bucket = position / kRange;
  const std::vector<std::size_t>& members = members_[bucket];
  const Permutation shuffle(members.size(), seed, epoch, bucket);
  return members[shuffle(position % kRange % members.size())];
}

std::size_t Buckets::stand_in(std::uint64_t position, std::size_t failures, Random& draws) const {
  // By then the bucket has hardly a good sample, and FitBucket can fit one from any other.
  constexpr std::size_t kMostTriesInBucket = 100;
  if (failures > kMostTriesInBucket) return draws.below(image_sizes_->size());
  const std::vector<std::size_t>& members = members_[position / kRange];
  return members[draws.below(members.size())];
}

}  // namespace pinfeed::detail
