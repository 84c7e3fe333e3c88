#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "benchmark/contenders.h"
#include "benchmark/threaded_feed.h"
#include "core/arithmetic.h"
#include "core/files/descriptor.h"
#include "pinfeed/circular_buffer.h"
#include "pinfeed/random.h"

namespace pinfeed::bench {
namespace {

struct ListedFile {
  std::filesystem::path path;
  std::size_t bytes;
};

/// One thread's pinned memory, which it fills with files from start to end, again and again.
class PinnedReader {
 public:
  PinnedReader(const Device& device, std::size_t bytes)
      : ring_(device, {.slot_bytes = bytes, .depth = 1}), slot_(ring_.acquire().value()) {}

  void read_file(const ListedFile& file) {
    if (used_ + file.bytes > slot_.bytes().size()) used_ = 0;
    const detail::Descriptor opened(open(file.path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!opened || read(opened.get(), slot_.bytes().data() + used_, file.bytes) < 0) {
      throw std::system_error(errno, std::generic_category(), file.path);
    }
    used_ += detail::round_up<std::size_t>(file.bytes, 64);
  }

 private:
  CircularBuffer ring_;
  WriteLease slot_;
  std::size_t used_ = 0;
};

}  // namespace

Contender bare_read_contender(const Dataset& dataset, const Settings& settings) {
  const auto files = std::make_shared<std::vector<ListedFile>>();
  std::size_t total = 0;
  std::size_t largest = 1;
  for (const std::filesystem::path& path : dataset.paths()) {
    const std::size_t bytes = files->emplace_back(ListedFile{path, file_size(path)}).bytes;
    total += bytes;
    largest = std::max(largest, bytes);
  }
  // As much memory as a loader's ring passes through, so that the CPU's caches favour neither.
  const std::size_t ring_bytes = total / files->size() * settings.batch_size * settings.depth;
  const auto open = [=](std::size_t threads) {
    const Device device = Device::open(settings.device);
    std::vector<ThreadedFeed::Work> work(threads);
    for (ThreadedFeed::Work& each : work) {
      const auto reader =
          std::make_shared<PinnedReader>(device, std::max(ring_bytes / threads, largest));
      each = [files, reader](std::size_t position) {
        reader->read_file((*files)[Random{position}.below(files->size())]);
      };
    }
    return std::make_unique<ThreadedFeed>(std::move(work), settings.batch_size, 16);
  };
  return {.name = "bare-read",
          .device = Device::open(settings.device).info().name,
          .open = open,
          .note = "only reads the files into pinned memory"};
}

}  // namespace pinfeed::bench
