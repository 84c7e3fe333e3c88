#include "render/taps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "core/arithmetic.h"
#include "render/filter_weights.h"

namespace pinfeed::detail {

/// The weights of one resize. Every output has the same number, padded with zeros, and none reads
/// past the input.
struct Filter {
  int from;
  int to;
  Interpolation interpolation;
  int count = 1;
  std::vector<std::int32_t> starts{};
  std::vector<std::int32_t> weights{};
};

namespace {

constexpr std::int32_t kUnitWeight = 1 << kWeightBits;

/// Pillow steps through the input by repeated addition, and its rounding errors choose pixels.
void fill_nearest(Filter& filter) {
  const double step = static_cast<double>(filter.from) / filter.to;
  double at = step / 2;
  for (std::int32_t& start : filter.starts) {
    start = std::min(static_cast<int>(at), filter.from - 1);
    at += step;
  }
  filter.weights.assign(filter.to, kUnitWeight);
}

void fill_smooth(Filter& filter) {
  const FilterWeights smooth(filter.from, filter.to, filter.interpolation);
  for (int i = 0; i < filter.to; ++i) {
    filter.count = std::max(filter.count, smooth.end(i) - smooth.first(i));
  }
  filter.weights.resize(static_cast<std::size_t>(filter.to) * filter.count);

  std::vector<double> exact;
  for (int i = 0; i < filter.to; ++i) {
    exact.clear();
    smooth.append(i, exact);
    const int first = smooth.first(i);
    filter.starts[i] = std::min(first, filter.from - filter.count);
    std::size_t at = static_cast<std::size_t>(i) * filter.count + (first - filter.starts[i]);
    for (const double weight : exact) {
      filter.weights[at++] =
          static_cast<std::int32_t>(weight * kUnitWeight + std::copysign(0.5, weight));
    }
  }
}

/// Crops of a dataset come in a few hundred lengths, so filters are cached for the whole process.
/// The cache has 2,048 entries of at most 32 KiB. Long filters use only every eighth entry, and may
/// take 128 KiB.
std::shared_ptr<const Filter> filter_for(int from, int to, Interpolation interpolation) {
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Filter> filter;  // under mutex
  };
  static auto& cache = *new std::array<Entry, 2048>;
  const auto kind = static_cast<std::uint64_t>(interpolation);
  const bool is_long = std::max(from, to) > 1024;
  const std::size_t hash = from + mix(std::uint64_t{8} * to + kind);
  Entry& entry = cache[(is_long ? 8 * hash : hash) % cache.size()];
  // Never wait for an entry: its holder may have been lost in a fork.
  if (const std::unique_lock lock(entry.mutex, std::try_to_lock); lock) {
    const Filter* known = entry.filter.get();
    if (known != nullptr && known->from == from && known->to == to &&
        known->interpolation == interpolation) {
      return entry.filter;
    }
  }
  auto filter = std::make_shared<Filter>(Filter{from, to, interpolation});
  filter->starts.resize(to);
  interpolation == Interpolation::nearest ? fill_nearest(*filter) : fill_smooth(*filter);
  if (filter->weights.size() + filter->starts.size() <= (is_long ? 32768U : 8192U)) {
    if (const std::unique_lock lock(entry.mutex, std::try_to_lock); lock) entry.filter = filter;
  }
  return filter;
}

}  // namespace

Taps::Taps(const Axis& axis) : axis_(axis) {
  if (axis.resizes()) filter_ = filter_for(axis.extent, axis.scaled, axis.interpolation);
  const int first = start_of(axis.first);
  const int last = start_of(axis.first + axis.count - 1);
  begin_ = std::min(first, last);
  length_ = std::max(first, last) + count() - begin_;
}

int Taps::count() const { return filter_ ? filter_->count : 1; }

int Taps::most_read(int outputs) const {
  const auto spread =
      divide_up<std::int64_t>(std::int64_t{outputs - 1} * axis_.extent, axis_.scaled);
  return static_cast<int>(std::min<std::int64_t>(spread + count() + 1, length_));  // 1 for rounding
}

int Taps::start_of(int scaled) const {
  const int start = filter_ ? filter_->starts[scaled] : scaled;
  return axis_.offset + (axis_.mirror ? axis_.extent - start - count() : start);
}

void Taps::write_table(std::int32_t* table) const {
  const int direction = axis_.mirror ? -1 : 1;
  const int origin = axis_.offset - begin_ + (axis_.mirror ? axis_.extent - count() : 0);
  const int step = axis_.flip ? -1 : 1;
  const int first = axis_.first + (axis_.flip ? axis_.count - 1 : 0);
  const int rows = axis_.count;
  if (!filter_) {
    for (int i = 0; i < rows; ++i) {
      *table++ = origin + direction * (first + step * i);
      *table++ = kUnitWeight;
    }
    return;
  }
  const std::int32_t* starts = filter_->starts.data();
  const std::int32_t* weights = filter_->weights.data();
  const auto write_rows = [=](auto taps) {
    std::int32_t* out = table;
    for (std::ptrdiff_t i = 0, scaled = first; i < rows; ++i, scaled += step, out += taps + 1) {
      out[0] = origin + direction * starts[scaled];
      const std::int32_t* row = weights + scaled * taps;
      if (direction < 0) {
        std::reverse_copy(row, row + taps, out + 1);
      } else {
        std::memcpy(out + 1, row, taps * sizeof *row);
      }
    }
  };
  // This is a tenth of what a sample costs the host when a GPU decodes it. With the usual counts of
  // taps known to the compiler, a row is one or two moves.
  const auto write_if = [&]<int... kTaps>(std::integer_sequence<int, kTaps...> /*counts*/) {
    return ((count() == kTaps && (write_rows(std::integral_constant<int, kTaps>()), true)) || ...);
  };
  if (!write_if(std::integer_sequence<int, 1, 2, 3, 4, 5, 6, 7, 8>())) write_rows(count());
}

}  // namespace pinfeed::detail
