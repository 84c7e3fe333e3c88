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
  file,    ///< the file itself, for an image that fits neither form above
};

/// The cache stores these bytes, so a change needs a new kSampleCacheVersion.
struct KeptLayout {
  KeptForm form = KeptForm::file;
  std::int32_t height = 0, width = 0;  ///< as stored
  std::int32_t orientation = 1;        ///< the EXIF tag's value
  std::uint32_t planes = 0;            ///< 1 for gray, or 3
  std::uint32_t run_mcus = 0;          ///< MCUs from one seek point to the next

  Size size() const { return {height, width}; }
  /// The bytes from one row of a plane to the next.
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
  /// Whether the body runs over the end of a pinned range. CUDA refuses a copy to such a place.
  bool crosses_pinned_end = false;

  /// Returns the body's bytes. If only the device has them, it first reads them into `buffer`.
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
  Bytes jpeg_header;  ///< for a scan: a header with no metadata
  KeptBody body;
};

/// Thrown when a kept scan proves to be damaged. The caller reads the file again, and leaves it to
/// libjpeg-turbo.
struct NeedsTheFile : std::exception {};

/// Lets a device that decodes a scan also leave it in the cache, which costs the host nothing.
class ScanKeeper {
 public:
  /// Reserves room that the device can fill, for a body of the size that `image` states. Returns
  /// nothing if there is no such room.
  virtual std::optional<KeptBody> reserve(const KeptImage& image) = 0;

 protected:
  ~ScanKeeper() = default;
};

}  // namespace pinfeed::detail
