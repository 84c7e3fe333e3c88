#include "loader/order/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/hashing/digest.h"
#include "core/text.h"
#include "loader/order/permutation.h"

namespace pinfeed::detail {
namespace {

constexpr std::uint64_t kMostPositions = std::uint64_t{1} << 52;  // JSON readers keep these exact

void require_indices(const std::vector<std::size_t>& indices, std::size_t samples) {
  for (const std::size_t index : indices) {
    if (index < samples) continue;
    throw std::invalid_argument(
        text("the sampler has the index ", index, ", and there are ", samples, " samples"));
  }
}

std::vector<double> sum_weights(const std::vector<double>& weights, std::size_t samples) {
  if (weights.size() != samples) {
    throw std::invalid_argument(
        text("WeightedSampler has ", weights.size(), " weights for ", samples, " samples"));
  }
  std::vector<double> sums;
  sums.reserve(samples);
  double sum = 0;
  for (const double weight : weights) {
    if (!(weight >= 0) || !std::isfinite(sum += weight)) {
      throw std::invalid_argument(text("WeightedSampler: weight ", sums.size(), " is ", weight,
                                       "; weights must be finite and not negative"));
    }
    sums.push_back(sum);
  }
  if (!std::isnormal(sum)) throw std::invalid_argument("WeightedSampler: every weight is 0");
  return sums;
}

}  // namespace

Sampling::Sampling(std::size_t samples, const LoaderOptions& options)
    : samples_(samples), options_(options), positions_(samples) {
  const Sampler& sampler = options.sampler;
  if (options.shuffle && !std::holds_alternative<std::monostate>(sampler)) {
    throw std::invalid_argument("give shuffle or a sampler, not both");
  }
  if (const auto* weighted = std::get_if<WeightedSampler>(&sampler)) {
    weight_sums_ = sum_weights(weighted->weights, samples);
    positions_ = weighted->num_samples;
  } else if (const auto* repeated = std::get_if<RepeatedSampler>(&sampler)) {
    if (repeated->repeats == 0) throw std::invalid_argument("RepeatedSampler: repeats is 0");
  } else if (const auto* listed = std::get_if<IndexSampler>(&sampler)) {
    if (listed->indices.empty()) throw std::invalid_argument("sampler has no indices");
    require_indices(listed->indices, samples);
    positions_ = listed->indices.size();
  } else if (const auto* bucketed = std::get_if<AspectBuckets>(&sampler)) {
    Buckets::check(*bucketed);
    if (options.epoch_size) {
      throw std::invalid_argument(
          "epoch_size cannot be used with AspectBuckets, which gives each sample once an epoch");
    }
  } else if (const auto* blocked = std::get_if<BlockSampler>(&sampler)) {
    blocks_.emplace(*blocked, samples);
  } else if (is_external() && options.epoch_size) {
    throw std::invalid_argument("epoch_size cannot be used with a sampler that is read each epoch");
  }
  positions_ = options.epoch_size.value_or(positions_);
  if (!is_external() && (positions_ < 1 || positions_ > kMostPositions)) {
    throw std::invalid_argument(
        text("an epoch must have from 1 to 2^52 samples, not ", positions_));
  }
}

void Sampling::fill_buckets(const Source& source, const DecodeOptions& decoding) {
  if (const auto* bucketed = std::get_if<AspectBuckets>(&options_.sampler))
    buckets_.emplace(*bucketed, image_sizes(source, decoding, options_.color));
}

void Sampling::check(const GivenOrder& order) const {
  if (!is_external()) throw std::logic_error("set_order needs an ExternalSampler");
  require_indices(order.indices, samples_);
  const std::vector<std::size_t>& sizes = order.batch_sizes;
  for (const std::size_t size : sizes) {
    if (size >= 1 && size <= options_.batch_size) continue;
    throw std::invalid_argument(text("the sampler gave a batch of ", size,
                                     "; it must have from 1 to ", options_.batch_size, " samples"));
  }
  if (!sizes.empty() &&
      std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}) != order.indices.size()) {
    throw std::invalid_argument("batch_sizes do not add up to the number of indices");
  }
}

bool Sampling::is_random() const {
  return options_.shuffle || !weight_sums_.empty() || buckets_ || blocks_ ||
         std::holds_alternative<RepeatedSampler>(options_.sampler);
}

std::size_t Sampling::index_at(std::uint64_t seed, std::uint64_t epoch,
                               std::uint64_t position) const {
  if (buckets_) return buckets_->index_at(seed, epoch, position);
  if (blocks_) return blocks_->index_at(seed, epoch, position);
  if (!weight_sums_.empty()) {
    // Keyed as graph node 0, which is the input and draws nothing.
    const double at = Random{seed, epoch, position, 0}.uniform(0, weight_sums_.back());
    return std::ranges::upper_bound(weight_sums_, at) - weight_sums_.begin();
  }
  if (const auto* listed = std::get_if<IndexSampler>(&options_.sampler)) {
    return listed->indices[position % listed->indices.size()];
  }
  if (const auto* repeated = std::get_if<RepeatedSampler>(&options_.sampler))
    position /= repeated->repeats;
  if (!is_random()) return position % samples_;
  return Permutation(samples_, seed, epoch, position / samples_)(position % samples_);
}

std::string Sampling::identity() const {
  const Sampler& sampler = options_.sampler;
  if (is_external()) return std::get<ExternalSampler>(sampler).name;
  std::string kind = options_.shuffle ? "shuffled" : "in order";
  Digest digest;
  if (const auto* weighted = std::get_if<WeightedSampler>(&sampler)) {
    for (const double weight : weighted->weights) digest.add(std::bit_cast<std::uint64_t>(weight));
    kind = text("weighted (", std::hex, digest.value(), ")");
  } else if (const auto* listed = std::get_if<IndexSampler>(&sampler)) {
    for (const std::size_t index : listed->indices) digest.add(index);
    kind = text("listed (", std::hex, digest.value(), ")");
  } else if (const auto* repeated = std::get_if<RepeatedSampler>(&sampler)) {
    kind = text("repeated ", repeated->repeats, " times");
  } else if (const auto* bucketed = std::get_if<AspectBuckets>(&sampler)) {
    for (const Size size : bucketed->buckets) digest.add(size.height).add(size.width);
    kind = text("in aspect buckets (", std::hex, digest.value(), ")");
  } else if (const auto* blocked = std::get_if<BlockSampler>(&sampler)) {
    kind = text("in blocks (window ", blocked->window, ")");
  }
  return text(kind, ", ", positions_, " an epoch");
}

}  // namespace pinfeed::detail
