#include "core/spelling/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <memory>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

const utf8proc_uint8_t* octets_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string in_form(std::string_view text, utf8proc_option_t form) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const auto options = static_cast<utf8proc_option_t>(form | UTF8PROC_STABLE);
  const utf8proc_ssize_t size = utf8proc_map(octets_of(text), std::ssize(text), &result, options);
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
}

/// Control characters, line separators, and the marks that reverse the direction of writing.
bool steers_a_terminal(utf8proc_int32_t code) {
  return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// As Python writes it in a string.
std::string escape_for(int code) {
  if (code == '\n' || code == '\t' || code == '\r') {
    return code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r";
  }
  const bool is_byte = code < 0x100;
  return text(is_byte ? "\\x" : "\\u", std::hex, std::setfill('0'), std::setw(is_byte ? 2 : 4),
              code);
}

}  // namespace

std::string composed(std::string_view text) { return in_form(text, UTF8PROC_COMPOSE); }
std::string decomposed(std::string_view text) { return in_form(text, UTF8PROC_DECOMPOSE); }

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(octets_of(text), std::ssize(text), &code);
    if (length < 0 || steers_a_terminal(code)) {
      shown += escape_for(length < 0 ? octets_of(text)[0] : code);
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  return shown;
}

}  // namespace pinfeed::detail
