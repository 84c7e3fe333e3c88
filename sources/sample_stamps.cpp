#include "sources/sample_stamps.h"

#include <isa-l/crc64.h>

#include <atomic>
#include <thread>
#include <vector>

#include "core/hashing/crc32c.h"
#include "core/messages/warnings.h"
#include "pinfeed/error.h"
#include "sources/value_digest.h"
#include "storage/local/stamp.h"

namespace pinfeed::detail {

std::uint64_t file_stamp(const std::string& path) {
  const Stamp stamp(path);
  return stamp.unsettled_for.count() == 0 ? stamp.value : unknown_stamp();
}

namespace {

template <class Plain>
void add_list(Digest& digest, const std::vector<Plain>& list) {
  digest.add({reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Plain)});
}

void add_pixels(Digest& digest, const Sample& sample) {
  digest.add(crc64_ecma_refl(0, sample.bytes.data(), sample.bytes.size())).add(sample.bytes.size());
  if (sample.raw) digest.add(sample.raw->size.width).add(sample.raw->channels);
}

/// Adds a sample's companions and objects, and nothing if it has none.
void add_targets(Digest& digest, const Sample& sample) {
  for (const Sample& companion : sample.companions) add_pixels(digest, companion);
  const Objects& objects = sample.objects;
  if (objects.image_size) digest.add(objects.image_size->height).add(objects.image_size->width);
  if (objects.boxes.empty() && objects.labels.empty() && objects.keypoints_each == 0) return;
  digest.add(objects.keypoints_each).add(objects.relative ? 1 : 0);
  add_list(digest, objects.boxes);
  add_list(digest, objects.labels);
  add_list(digest, objects.keypoints);
  for (const Silhouette& silhouette : objects.instances) {
    digest.add(silhouette.polygons.size()).add(silhouette.size.height).add(silhouette.size.width);
    for (const std::vector<double>& polygon : silhouette.polygons) add_list(digest, polygon);
    add_list(digest, silhouette.runs);
  }
}

/// A hash of all of a sample but its main image.
Digest digest_of_annotations(const Sample& sample) {
  Digest digest;
  add_targets(digest, sample);
  for (const auto& [name, value] : sample.columns)
    add_value(digest.add(name).add(value.index()), value);
  return digest;
}

}  // namespace

SampleKey file_key(const std::string& path, const Sample& known) {
  Stamp stamp(path);
  if (stamp.unsettled_for.count() != 0) {
    std::this_thread::sleep_for(stamp.unsettled_for);
    stamp = Stamp(path);
  }
  return {file_place(path), digest_of_annotations(known).add(stamp.value).value()};
}

std::uint64_t file_stamp(const Store& store, const std::string& path) {
  return store.is_plain_file(path) ? file_stamp(path) : 0;
}

SampleKey file_key(const Store& store, const std::string& path, const Sample& known,
                   const FileInfo* listed) {
  if (store.is_plain_file(path)) return file_key(path, known);
  return {file_place(path), digest_of_annotations(known).add(store.version(path, listed)).value()};
}

std::uint64_t file_place(const std::string& path) {
  return Digest().add(file_identity(path)).value();
}

SampleKey joined(SampleKey first, SampleKey second) {
  return {Digest().add(first.place).add(second.place).value(),
          Digest().add(first.version).add(second.version).value()};
}

SampleKey content_key(const Sample& sample) {
  Digest digest = digest_of_annotations(sample);
  add_pixels(digest, sample);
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
  add_targets(digest, sample);
  return digest.value();
}

std::uint64_t unknown_stamp() {
  static std::atomic<std::uint64_t> count = 0;
  return mix(++count);
}

}  // namespace pinfeed::detail
