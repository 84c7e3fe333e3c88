#include "sources/sample_stamps.h"

#include <atomic>
#include <vector>

#include "core/warnings.h"
#include "pinfeed/error.h"
#include "sources/index/crc32c.h"
#include "sources/value_digest.h"
#include "storage/stamp.h"

namespace pinfeed::detail {

std::uint64_t file_stamp(const std::string& path) {
  const Stamp stamp(path);
  return stamp.unsettled_for.count() == 0 ? stamp.value : unknown_stamp();
}

std::uint64_t content_stamp(const Source& source, std::size_t index) {
  std::vector<std::string> said_by_the_real_read;
  const HeldWarnings held(said_by_the_real_read);
  Sample sample;
  Digest digest;
  try {
    source.read(index, sample);
  } catch (const SampleError& error) {
    return digest.add(error.reason()).value();
  }
  digest.add(crc32c({reinterpret_cast<const char*>(sample.bytes.data()), sample.bytes.size()}));
  for (const auto& column : sample.columns) add_value(digest, column.second);
  return digest.value();
}

std::uint64_t unknown_stamp() {
  static std::atomic<std::uint64_t> count = 0;
  return mix(++count);
}

}  // namespace pinfeed::detail
