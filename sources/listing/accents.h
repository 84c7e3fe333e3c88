#pragma once

#include <string>

namespace pinfeed::detail::listing {

/// Writes accented Latin letters as one character (NFC) or, as macOS may, as a letter and a mark
/// (NFD). It covers U+00C0 to U+017F.
std::string respell_accents(std::string name, bool composed);

}  // namespace pinfeed::detail::listing
