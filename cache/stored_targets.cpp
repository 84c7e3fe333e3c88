#include "cache/stored_targets.h"

#include "decoders/bytes.h"

namespace pinfeed::detail {
namespace {

template <class T>
void put_list(std::string& out, const std::vector<T>& list) {
  put_text(out, {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T)});
}

template <class T>
void take_list(IndexCursor& cursor, std::vector<T>& list) {
  const std::string_view bytes = cursor.text();
  list.resize(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(list.data()), list.size() * sizeof(T));
}

void put_size(std::string& out, Size size) {
  put_number(out, size.height);
  put_number(out, size.width);
}

Size take_size(IndexCursor& cursor) {
  return {static_cast<int>(cursor.number()), static_cast<int>(cursor.number())};
}

}  // namespace

bool has_targets(const Sample& sample) {
  const Objects& objects = sample.objects;
  return !sample.companions.empty() || !objects.boxes.empty() || objects.keypoints_each != 0 ||
         objects.image_size;
}

void put_targets(std::string& out, const Sample& sample) {
  put_number(out, sample.companions.size());
  for (const Sample& companion : sample.companions) {
    put_text(out, as_chars(companion.bytes));
    put_number(out, companion.raw ? companion.raw->channels : 0);
    if (companion.raw) put_size(out, companion.raw->size);
  }
  const Objects& objects = sample.objects;
  put_list(out, objects.boxes);
  put_list(out, objects.labels);
  put_list(out, objects.keypoints);
  put_number(out, objects.keypoints_each);
  put_number(out, objects.relative ? 1 : 0);
  put_number(out, objects.image_size ? 1 : 0);
  if (objects.image_size) put_size(out, *objects.image_size);
  put_number(out, objects.instances.size());
  for (const Silhouette& silhouette : objects.instances) {
    put_list(out, silhouette.runs);
    put_size(out, silhouette.size);
    put_number(out, silhouette.polygons.size());
    for (const std::vector<double>& polygon : silhouette.polygons) put_list(out, polygon);
  }
}

void take_targets(IndexCursor& cursor, Sample& sample) {
  sample.companions.resize(cursor.number());
  for (Sample& companion : sample.companions) {
    const Bytes file = as_octets(cursor.text());
    std::ranges::copy(file, companion.allocate(file.size()).begin());
    const auto channels = static_cast<int>(cursor.number());
    companion.raw.reset();
    if (channels != 0) companion.raw = {take_size(cursor), channels};
  }
  Objects& objects = sample.objects = {};
  take_list(cursor, objects.boxes);
  take_list(cursor, objects.labels);
  take_list(cursor, objects.keypoints);
  objects.keypoints_each = cursor.number();
  objects.relative = cursor.number() != 0;
  if (cursor.number() != 0) objects.image_size = take_size(cursor);
  objects.instances.resize(cursor.number());
  for (Silhouette& silhouette : objects.instances) {
    take_list(cursor, silhouette.runs);
    silhouette.size = take_size(cursor);
    silhouette.polygons.resize(cursor.number());
    for (std::vector<double>& polygon : silhouette.polygons) take_list(cursor, polygon);
  }
}

}  // namespace pinfeed::detail
