#include "sources/sample_stamps.h"

#include <isa-l/crc64.h>

#include <atomic>
#include <thread>
#include <vector>

#include "core/crc32c.h"
#include "core/warnings.h"
#include "pinfeed/error.h"
#include "sources/value_digest.h"
#include "storage/stamp.h"

namespace pinfeed::detail {

std::uint64_t file_stamp(const std::string& path) {
  const Stamp stamp(path);
  return stamp.unsettled_for.count() == 0 ? stamp.value : unknown_stamp();
}

namespace {

Digest digest_of_columns(const Sample& sample) {
  Digest digest;
  for (const auto& [name, value] : sample.columns)
    add_value(digest.add(name).add(value.index()), value);
  return digest;
}

}  // namespace

SampleKey file_key(const std::string& path, const Sample& columns) {
  Stamp stamp(path);
  if (stamp.unsettled_for.count() != 0) {
    std::this_thread::sleep_for(stamp.unsettled_for);
    stamp = Stamp(path);
  }
  return {Digest().add(path).value(), digest_of_columns(columns).add(stamp.value).value()};
}

SampleKey content_key(const Sample& sample) {
  Digest digest = digest_of_columns(sample);
  digest.add(crc64_ecma_refl(0, sample.bytes.data(), sample.bytes.size())).add(sample.bytes.size());
  if (sample.raw) digest.add(sample.raw->size.width).add(sample.raw->channels);
  const std::uint64_t place = digest.value();
  const std::string_view bytes(reinterpret_cast<const char*>(sample.bytes.data()),
                               sample.bytes.size());
  return {place, digest.add(crc32c(bytes)).value()};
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
