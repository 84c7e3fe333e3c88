// Which sample comes when. Everything here is a pure function, so any thread can ask about any
// position, and a place in a run is two integers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "pinfeed/loader.h"

namespace pinfeed::detail {

/// A keyed permutation of [0, size) that needs no table.
class Permutation {
 public:
  Permutation(std::uint64_t size, std::uint64_t seed, std::uint64_t epoch);
  std::uint64_t operator()(std::uint64_t position) const;

 private:
  std::uint64_t size_;
  int half_bits_;
  std::array<std::uint64_t, 8> round_keys_{};
};

struct Cursor {
  std::uint64_t epoch = 0;
  std::uint64_t position = 0;

  bool operator==(const Cursor&) const = default;
};

/// The positions of one batch.
struct Span {
  Cursor first;
  std::size_t size = 0;
  Cursor next;  ///< where the following batch starts

  bool ends_epoch() const { return next.epoch != first.epoch; }
  /// A sample's neighbours in the batch, going round at the ends.
  std::size_t before(std::size_t sample) const { return (sample + size - 1) % size; }
  std::size_t after(std::size_t sample) const { return (sample + 1) % size; }
};

class Order {
 public:
  Order(std::size_t samples, const LoaderOptions& options);

  std::size_t batches() const;
  /// There is at least one batch in an epoch.
  Span batch_at(Cursor cursor) const;
  /// Padding goes round to the epoch's first samples.
  bool is_padding(std::uint64_t position) const { return position >= samples_; }
  std::size_t index_at(std::uint64_t epoch, std::uint64_t position) const;
  /// The sample that takes a position after `failures` bad ones.
  std::size_t stand_in(std::uint64_t epoch, std::uint64_t position, std::size_t failures) const;

 private:
  std::size_t samples_;
  std::size_t batch_size_;
  std::size_t positions_;  // in an epoch, after dropping or padding
  bool shuffle_;
  std::uint64_t seed_;
};

}  // namespace pinfeed::detail
