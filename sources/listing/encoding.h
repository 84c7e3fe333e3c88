#pragma once

#include <string>

namespace pinfeed::detail::listing {

/// Converts text to UTF-8, with no byte-order mark and no NUL. If `encoding` is empty, the text is
/// taken for UTF-16 or UTF-32 if its first bytes say so, else UTF-8, else Windows-1252.
std::string to_utf8(std::string bytes, const std::string& encoding);

}  // namespace pinfeed::detail::listing
