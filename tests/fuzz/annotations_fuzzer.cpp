// Any bytes give YOLO's boxes or COCO's objects, with an entry for each box, or a clear refusal.

// Links: sources/annotations/coco_*.cpp sources/annotations/json_reader.cpp
// Links: sources/annotations/yolo_lines.cpp sources/listing/encoding.cpp
// Links: sources/index/index.cpp storage/*.cpp storage/*/*.cpp storage/remote/s3/*.cpp
// Links: core/files/*.cpp core/hashing/crc32c.cpp core/messages/progress.cpp core/system/*.cpp
// Links: -lcrypto -lcurl -ldeflate -lisal -lpugixml -lz -lzip
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "pinfeed/error.h"
#include "sources/annotations/coco_index.h"
#include "sources/annotations/yolo_lines.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pinfeed;
  static const int file = memfd_create("coco", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  try {
    const detail::CocoIndex index("/proc/self/fd/" + std::to_string(file));
    for (std::size_t image = 0; image < index.size(); ++image) {
      Sample sample;
      index.fill(image, sample);
      const Objects& objects = sample.objects;
      if (objects.labels.size() != objects.boxes.size()) std::abort();
      if (objects.keypoints.size() != objects.boxes.size() * objects.keypoints_each) std::abort();
    }
  } catch (const Error&) {  // it may still be YOLO's
  }
  try {
    for (const auto& line : detail::parse_yolo({data, data + size}, size % 4)) line.box();
  } catch (const SampleError&) {
    return 0;
  }
  return 0;
}
