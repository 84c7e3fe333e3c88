// An image as the sample cache keeps it: in a form that is cheaper to decode than its file, and
// gives the same pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

#include "decoders/bytes.h"
#include "device/backend.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

enum class KeptForm : std::uint32_t {
  scan,    ///< a baseline JPEG's seek index and scan: see jpeg/scan/seek_index.h
  planes,  ///< a byte for each pixel and channel, one channel after another
  file,    ///< the file itself, where only its own decoder can say what it shows
};

/// The cache stores these bytes, so a change needs a new kSampleCacheVersion.
struct KeptLayout {
  KeptForm form = KeptForm::file;
  std::int32_t height = 0, width = 0;  ///< as stored
  std::int32_t orientation = 1;        ///< EXIF's
  std::uint32_t planes = 0;            ///< 1 for gray, or 3
  std::uint32_t run_mcus = 0;          ///< of the seek index

  Size size() const { return {height, width}; }
  /// From one row of a plane to the next.
  std::size_t pitch() const { return (static_cast<std::size_t>(width) + 15) / 16 * 16; }
};

/// Where the bulk of a kept image lies. It starts on a granule, and a scan or planes end on one.
struct KeptBody {
  /// How many readable bytes follow it on the host, for a decoder that reads ahead.
  static constexpr std::size_t kOverrun = 4096;

  std::size_t size = 0;
  const std::uint8_t* host = nullptr;  ///< null if only the device has it
  Memory* memory = nullptr;            ///< null if kernels cannot address it
  std::size_t offset = 0;              ///< in `memory`
  const Device* queue = nullptr;       ///< on which to read it back
  /// It runs over the end of a pinned range. CUDA refuses a copy to such a place.
  bool crosses_pinned_end = false;

  /// If only the device has it, this reads it into `buffer`.
  Bytes on_host(std::vector<std::uint8_t>& buffer) const {
    if (host != nullptr) return {host, size};
    buffer.resize(size + kOverrun);
    queue->stream().read(buffer.data(), *memory, offset, size);
    queue->stream().record()->wait();
    return {buffer.data(), size};
  }
};

struct KeptImage {
  KeptLayout layout;
  Bytes jpeg_header;  ///< of a scan, with nothing but its tables
  KeptBody body;
};

/// Thrown for a kept scan that proves to have damage which is libjpeg-turbo's to judge. The caller
/// goes back to the file.
struct NeedsTheFile : std::exception {};

/// Lets a device that decodes a scan also leave it in the cache, which costs the host nothing.
class ScanKeeper {
 public:
  /// Room that the device can fill, for a body of the size that `image` states, if there is any.
  virtual std::optional<KeptBody> reserve(const KeptImage& image) = 0;

 protected:
  ~ScanKeeper() = default;
};

}  // namespace pinfeed::detail
