// How an index spells numbers and texts.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "pinfeed/error.h"

namespace pinfeed::detail {

/// Throws SourceError unless `condition` holds. It guards against an index that passed its checksum
/// and still makes no sense.
inline void require_in_index(bool condition) {
  if (!condition) throw SourceError("a cached index is damaged; delete pinfeed's cache folder");
}

/// Appends a varint: seven bits a byte, low bits first.
inline void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

inline void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out.append(text);
}

/// Reads what put_number and put_text wrote.
class IndexCursor {
 public:
  explicit IndexCursor(std::string_view bytes) : rest_(bytes) {}

  bool more() const { return !rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      require_in_index(more() && shift < 64);
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

  std::string_view text() {
    const std::uint64_t size = number();
    require_in_index(size <= rest_.size());
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
  }

 private:
  std::string_view rest_;
};

/// Words have eight bytes, for tables with random access. They need no alignment.
inline void put_word(std::string& out, std::uint64_t word) {
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

inline std::uint64_t word_at(std::string_view words, std::size_t index) {
  std::uint64_t word = 0;
  require_in_index(index < words.size() / sizeof word);
  std::memcpy(&word, words.data() + index * sizeof word, sizeof word);
  return word;
}

}  // namespace pinfeed::detail
