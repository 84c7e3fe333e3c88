#include "decoders/jpeg/header.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <string_view>

#include "core/text.h"
#include "decoders/jpeg/markers.h"
#include "decoders/orientation.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

using namespace markers;

int big_endian(Bytes bytes, std::size_t at) { return bytes[at] << 8 | bytes[at + 1]; }

/// Steps through a file's markers, over entropy-coded data and junk alike.
class MarkerWalk {
 public:
  MarkerWalk(Bytes file, std::size_t from) : file_(file), at_(from) {}
  std::size_t position() const { return at_; }

  /// Returns the next marker, or nothing at the end of the file. It passes over stuffing and
  /// restart markers, which stand inside a scan.
  std::optional<int> marker() {
    while (at_ + 1 < file_.size()) {
      const void* found = std::memchr(&file_[at_], 0xff, file_.size() - 1 - at_);
      if (found == nullptr) break;
      at_ = static_cast<const std::uint8_t*>(found) - file_.data() + 1;
      const int code = file_[at_];
      if (code == 0xff) continue;
      ++at_;
      if (code != 0 && code != kTem && (code < kRst0 || code > kRst7)) return code;
    }
    return {};
  }

  /// Returns the body of the marker just found, or nothing if the file ends within that body.
  std::optional<Bytes> segment() {
    if (at_ + 2 > file_.size()) return {};
    const std::size_t length = std::max(big_endian(file_, at_), 2);
    if (at_ + length > file_.size()) return {};
    at_ += length;
    return file_.subspan(at_ - length + 2, length - 2);
  }

 private:
  Bytes file_;
  std::size_t at_;
};

std::optional<Bytes> after(Bytes body, std::string_view signature) {
  if (body.size() < signature.size()) return {};
  if (std::memcmp(body.data(), signature.data(), signature.size()) != 0) return {};
  return body.subspan(signature.size());
}

void read_frame(int marker, Bytes body, JpegHeader& header) {
  if (header.components != 0) throw SampleError("the JPEG has two frame headers");
  if (body.size() < 6 || body[5] == 0 || body.size() != 6 + std::size_t{3} * body[5]) {
    throw SampleError("the JPEG's frame header is damaged");
  }
  if (body[0] != 8) {
    throw UnreadJpegKind(
        text("the JPEG has ", int{body[0]}, "-bit samples; only 8-bit ones are read"));
  }
  if ((marker & 7) >= 3) throw UnreadJpegKind("the JPEG is lossless or hierarchical");
  header.size = {big_endian(body, 1), big_endian(body, 3)};
  if (header.size.area() == 0) throw UnreadJpegKind("the JPEG's header gives no height or width");
  header.progressive = (marker & 3) == 2;
  header.components = body[5];
  header.frame = body.subspan(6);
  if (marker > kSof0 + 2) header.plain = false;
}

bool read_quantizers(Bytes body, JpegHeader& header) {
  while (!body.empty()) {
    const std::size_t bytes = body[0] < 16 ? 64 : 128;
    if ((body[0] & 15) > 3 || body.size() < 1 + bytes) return false;
    header.quantizers[body[0] & 15] = body.subspan(1, bytes);
    body = body.subspan(1 + bytes);
  }
  return true;
}

bool read_huffman_tables(Bytes body, JpegHeader& header) {
  while (!body.empty()) {
    if (body.size() < 17 || body[0] >> 4 > 1 || (body[0] & 15) > 3) return false;
    const std::size_t symbols = std::accumulate(&body[1], &body[1] + 16, std::size_t{0});
    if (symbols > 256 || body.size() < 17 + symbols) return false;
    header.huffman[body[0] >> 4][body[0] & 15] = body.subspan(1, 16 + symbols);
    body = body.subspan(17 + symbols);
  }
  return true;
}

/// Notes what a segment says about decoding. Returns false if the segment is unknown or malformed.
bool read_other_segment(int marker, Bytes body, JpegHeader& header) {
  using namespace std::string_view_literals;
  if (body.empty()) return false;  // its length may have been 0 or 1, which is an error for a table
  if (marker == kDqt) return read_quantizers(body, header);
  if (marker == kDht) return read_huffman_tables(body, header);
  if (marker == kDri && body.size() == 2) {
    header.restart_interval = big_endian(body, 0);
    return true;
  }
  if (marker == kApp0 && body.size() >= 14 && after(body, "JFIF\0"sv)) header.has_jfif = true;
  if (marker == kApp14 && body.size() >= 12 && after(body, "Adobe"))
    header.adobe_transform = body[11];
  return (marker >= kApp0 && marker <= kApp15) || marker == kCom;
}

void note_scan(Bytes body, std::size_t data_offset, JpegHeader& header) {
  header.scan_components = body.front();
  header.scan_offset = data_offset;
  header.scan = body.subspan(1);
}

}  // namespace

bool is_jpeg(Bytes file) { return file.size() >= 2 && file[0] == 0xff && file[1] == kSoi; }

JpegHeader read_jpeg_header(Bytes file) {
  using namespace std::string_view_literals;
  JpegHeader header;
  std::optional<int> exif;
  std::optional<int> xmp;
  for (MarkerWalk walk(file, 2);;) {
    const std::optional<int> marker = walk.marker();
    if (marker == kEoi || marker == kSoi) throw SampleError("the JPEG holds no image data");
    const std::optional<Bytes> body = marker ? walk.segment() : std::nullopt;
    if (!marker || !body) throw SampleError("the file is truncated within its JPEG header");

    if (*marker >= kSof0 && *marker <= kSof15 && marker != kDht && marker != kJpg &&
        marker != kDac) {
      read_frame(*marker, *body, header);
    } else if (marker == kApp1) {
      if (const auto tiff = after(*body, "Exif\0\0"sv); tiff && !exif) {
        exif = exif_orientation(*tiff);
      }
      if (const auto packet = after(*body, "http://ns.adobe.com/xap/1.0/\0"sv)) {
        xmp = xmp_orientation(*packet);
      }
    } else if (marker == kSos) {
      if (header.components == 0 || body->empty()) {
        throw SampleError("the JPEG's scan has no frame header before it, or none of its own");
      }
      header.orientation = exif.value_or(xmp.value_or(1));
      note_scan(*body, walk.position(), header);
      return header;
    } else if (!read_other_segment(*marker, *body, header)) {
      header.plain = false;
    }
  }
}

AfterScan read_next_scan(Bytes file, std::size_t from, JpegHeader& header) {
  for (MarkerWalk walk(file, from);;) {
    const std::optional<int> marker = walk.marker();
    if (marker == kEoi) return AfterScan::end;
    const std::optional<Bytes> body = marker ? walk.segment() : std::nullopt;
    if (!marker || !body || body->empty() || marker == kDqt) return AfterScan::unusual;
    if (marker == kSos) {
      note_scan(*body, walk.position(), header);
      return AfterScan::scan;
    }
    if (!read_other_segment(*marker, *body, header)) return AfterScan::unusual;
  }
}

bool lacks_end_marker(Bytes file, const JpegHeader& header) {
  const Bytes rest = file.subspan(header.scan_offset);
  if (rest.size() >= 2 && big_endian(rest, rest.size() - 2) == (0xff00 | kEoi)) return false;
  MarkerWalk walk(file, header.scan_offset);
  while (const std::optional<int> marker = walk.marker()) {
    if (marker == kEoi || header.has_one_scan()) return false;
    if (!walk.segment()) break;
  }
  return true;
}

bool has_too_many_scans(Bytes file, const JpegHeader& header) {
  if (header.has_one_scan()) return false;
  MarkerWalk walk(file, header.scan_offset);
  for (int scans = 1; scans <= kMaxScans;) {
    const std::optional<int> marker = walk.marker();
    if (!marker || marker == kEoi || !walk.segment()) return false;
    if (marker == kSos) ++scans;
  }
  return true;
}

}  // namespace pinfeed::detail
