#include "decoders/png/unfilter_bytes.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace pinfeed::detail {
namespace {

/// Eight neighbouring bytes of a row.
using ByteRun = std::uint64_t;
constexpr std::size_t kRunBytes = sizeof(ByteRun);

ByteRun load_run(const std::uint8_t* at) {
  ByteRun run = 0;
  std::memcpy(&run, at, kRunBytes);
  return run;
}

void store_run(ByteRun run, std::uint8_t* at) { std::memcpy(at, &run, kRunBytes); }

ByteRun run_of(std::uint8_t byte) { return byte * ByteRun{0x0101010101010101}; }

/// Whichever of the three is nearest to left + above - corner; a tie goes to the earlier.
int paeth_guess(int left, int above, int corner) {
  const int balance = 3 * corner - left - above;
  const int low = std::min(left, above);
  const int high = std::max(left, above);
  const int unless_high = high <= balance ? low : corner;
  return balance <= low ? high : unless_high;
}

void add_left_by_runs(std::uint8_t* row, std::size_t size) {
  std::uint8_t left = 0;
  for (std::size_t x = 0; x < size;) {
    for (const ByteRun flat = run_of(left); x + kRunBytes <= size && load_run(row + x) == 0;
         x += kRunBytes) {
      store_run(flat, row + x);
    }
    for (const std::size_t end = std::min(x + kRunBytes, size); x < end; ++x) {
      left = row[x] += left;
    }
  }
}

/// Where the differences are zero, a row that equals the one above goes on doing so, and a row
/// under a flat one stays flat.
void add_paeth_by_runs(std::uint8_t* row, const std::uint8_t* above, std::size_t size) {
  std::uint8_t left = 0;
  std::uint8_t corner = 0;
  for (std::size_t x = 0; x < size;) {
    const auto has_no_difference = [&] { return x + kRunBytes <= size && load_run(row + x) == 0; };
    if (left == corner) {
      for (; has_no_difference(); x += kRunBytes) store_run(load_run(above + x), row + x);
      if (x > 0) left = corner = above[x - 1];
    } else {
      for (; has_no_difference() && load_run(above + x) == run_of(corner); x += kRunBytes) {
        store_run(run_of(left), row + x);
      }
    }
    for (const std::size_t end = std::min(x + kRunBytes, size); x < end; ++x) {
      const std::uint8_t up = above[x];
      left = row[x] += paeth_guess(left, up, corner);
      corner = up;
    }
  }
}

}  // namespace

void unfilter_bytes(PngFilter filter, std::span<std::uint8_t> row, const std::uint8_t* above,
                    std::size_t step) {
  const std::size_t size = row.size();
  switch (filter) {
    case PngFilter::none:
      return;
    case PngFilter::left:
      if (step == 1) return add_left_by_runs(row.data(), size);
      for (std::size_t x = step; x < size; ++x) row[x] += row[x - step];
      return;
    case PngFilter::above:
      for (std::size_t x = 0; x < size; ++x) row[x] += above[x];
      return;
    case PngFilter::average:
      for (std::size_t x = 0; x < step; ++x) row[x] += above[x] / 2;
      for (std::size_t x = step; x < size; ++x) row[x] += (row[x - step] + above[x]) / 2;
      return;
    case PngFilter::paeth:
      if (step == 1) return add_paeth_by_runs(row.data(), above, size);
      for (std::size_t x = 0; x < step; ++x) row[x] += above[x];
      for (std::size_t x = step; x < size; ++x) {
        row[x] += paeth_guess(row[x - step], above[x], above[x - step]);
      }
  }
}

}  // namespace pinfeed::detail
