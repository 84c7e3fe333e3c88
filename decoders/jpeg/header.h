#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "decoders/bytes.h"
#include "pinfeed/error.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

/// A file with more scans is refused, because each scan of a progressive file visits every block.
/// Encoders write about ten.
inline constexpr int kMaxScans = 500;

/// A JPEG that may be sound, of a kind that libjpeg-turbo 2.1 lacks. Another decoder may take it.
class UnreadJpegKind : public SampleError {
 public:
  using SampleError::SampleError;
};

/// What a JPEG says before its first scan.
struct JpegHeader {
  Size size;  ///< as stored
  int orientation = 1;
  bool progressive = false;
  int components = 0;
  int scan_components = 0;
  std::size_t scan_offset = 0;  ///< of the first entropy-coded byte

  /// Whether the file is Huffman-coded, and has no segment that is unknown or malformed.
  bool plain = true;
  Bytes frame;  ///< the frame header's three bytes for each component
  Bytes scan;   ///< the scan header's two bytes for each component, and its last three
  std::array<Bytes, 4> quantizers;
  std::array<std::array<Bytes, 4>, 2> huffman;  ///< DC, then AC
  int restart_interval = 0;
  bool has_jfif = false;
  std::optional<int> adobe_transform;

  bool has_one_scan() const { return !progressive && scan_components == components; }
};

bool is_jpeg(Bytes file);
/// Throws SampleError if there is no whole header.
JpegHeader read_jpeg_header(Bytes file);
/// What follows a scan: another scan, the end marker, or something that is left to libjpeg-turbo.
enum class AfterScan { scan, end, unusual };
/// Reads on from offset `from`, which is within a scan. If another scan follows, `header` is
/// updated to describe it.
AfterScan read_next_scan(Bytes file, std::size_t from, JpegHeader& header);
/// Whether the file ends within a scan, or between scans.
bool lacks_end_marker(Bytes file, const JpegHeader& header);
/// Whether the file has over kMaxScans scans. It counts markers, so that refusing a file costs no
/// decoding.
bool has_too_many_scans(Bytes file, const JpegHeader& header);

}  // namespace pinfeed::detail
