// Reads libFuzzer's bytes as Caffe's Datum, and rearranges its pixels if they are raw.
//
// Links: sources/lmdb/datum.cpp
#include <cstdlib>
#include <vector>

#include "sources/lmdb/datum.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pinfeed::detail;
  ShardWindow window({reinterpret_cast<const char*>(data), size});
  const std::optional<Datum> datum = Datum::parse(window, {0, size});
  if (!datum) return 0;
  if (datum->data.offset > size || datum->data.size > size - datum->data.offset) std::abort();
  if (!datum->fault().empty() || !datum->is_raw()) return 0;

  // A size that was wrongly accepted overflows here, or the pixels overrun their buffer.
  const int bytes = datum->channels * datum->height * datum->width;
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(bytes));
  if (pixels.size() != datum->data.size) std::abort();
  if (datum->channels != 1) {
    interleave_bgr_planes({data + datum->data.offset, datum->data.size}, datum->channels, pixels);
  }
  return 0;
}
