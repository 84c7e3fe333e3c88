#pragma once

#include <cstdint>
#include <deque>
#include <ostream>
#include <string_view>

#include "core/stopwatch.h"
#include "pinfeed/source.h"

namespace pinfeed::detail {

/// A trace's rows. Decoder thread n has `kFirstThreadTrack + n`.
enum Track : std::uint32_t {
  kConsumerTrack = 1,
  kSubmitTrack,
  kBusTrack,
  kFirstQueueTrack,
  kFirstThreadTrack = 10,
};

/// One piece of work. Those of a track follow each other.
struct Slice {
  std::string_view name;  ///< a literal
  std::uint32_t track;
  Instant start;
  Instant end;
  std::uint64_t epoch;
  std::uint64_t batch;       ///< the position of its first sample
  std::int64_t sample = -1;  ///< its index in the source, if the work is for one sample
};
static_assert(sizeof(Slice) <= 64, "the documented memory of a trace");

struct TraceContents {
  std::deque<Slice> slices;
  std::uint64_t dropped = 0;
};

/// Writes Chrome's trace JSON. Threads past `threads` are named as readers.
void write_trace(std::ostream& out, TraceContents contents, const Source& source,
                 std::size_t threads);

}  // namespace pinfeed::detail
