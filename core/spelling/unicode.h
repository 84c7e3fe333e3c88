#pragma once

#include <string>
#include <string_view>

namespace pinfeed::detail {

/// Unicode spells many letters both as one character (NFC) and, as macOS may, as a base with marks
/// (NFD). These give one or the other. Bytes that are not UTF-8 come back as they are.
std::string composed(std::string_view text);
std::string decomposed(std::string_view text);

}  // namespace pinfeed::detail
