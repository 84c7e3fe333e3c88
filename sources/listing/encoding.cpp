#include "sources/listing/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <stdexcept>

#include "sources/listing/table.h"

namespace pinfeed::detail::listing {
namespace {

/// Returns false at the first byte that is not `encoding`; `out` then holds what came before.
bool transcode(std::string& bytes, const std::string& encoding, std::string& out) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw std::invalid_argument(text("iconv does not know the encoding ", shown(encoding)));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  out.clear();
  out.reserve(bytes.size());
  char* in = bytes.data();
  std::array<char, 16384> chunk{};
  for (std::size_t left = bytes.size(); left > 0;) {
    char* end = chunk.data();
    std::size_t room = chunk.size();
    const bool failed =
        iconv(opened, &in, &left, &end, &room) == static_cast<std::size_t>(-1) && errno != E2BIG;
    out.append(chunk.data(), end);
    if (failed) return false;
  }
  return true;
}

std::string encoding_by_start(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return "UTF-16";
  if (bytes.starts_with("\xef\xbb\xbf")) return "UTF-8";
  // Any listing has ASCII in it, whose high bytes are zero in UTF-16.
  std::array<std::size_t, 2> zeros{};
  const std::size_t count = std::min<std::size_t>(bytes.size(), 512);
  for (std::size_t i = 0; i < count; ++i) zeros[i % 2] += bytes[i] == 0 ? 1 : 0;
  if (zeros[0] + zeros[1] <= count / 8) return "";
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

}  // namespace

std::string to_utf8(std::string bytes, const std::string& encoding) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0") ||
      bytes.starts_with("\x1f\x8b") || bytes.starts_with("PAR1")) {
    throw SourceError("it is a workbook, an archive or Parquet, not text; save it as CSV");
  }
  const std::string known = encoding.empty() ? encoding_by_start(bytes) : encoding;
  std::string out;
  if (known.empty() && std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; })) {
    out = std::move(bytes);
  } else if (!transcode(bytes, known.empty() ? "UTF-8" : known, out)) {
    // Fall back to Windows-1252 only if all before the bad byte was ASCII. Otherwise it would
    // garble characters that were valid UTF-8.
    const bool ascii = std::ranges::all_of(out, [](unsigned char c) { return c < 0x80; });
    if (!known.empty() || !ascii || !transcode(bytes, "WINDOWS-1252", out)) {
      refuse(std::ranges::count(out, '\n') + 1, "this is not ", known.empty() ? "UTF-8" : known,
             " text; if the file is a listing, pass encoding=");
    }
  }
  if (const std::size_t at = out.find('\0'); at != std::string::npos) {
    refuse(std::count(out.data(), out.data() + at, '\n') + 1,
           "a NUL byte is not text; if the file is a listing, pass encoding=");
  }
  if (out.starts_with("\xef\xbb\xbf")) out.erase(0, 3);
  if (out.ends_with('\x1a')) out.pop_back();  // DOS's end of file
  return out;
}

}  // namespace pinfeed::detail::listing
