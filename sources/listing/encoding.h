#pragma once

#include <string>

namespace pinfeed::detail::listing {

/// With no `encoding`: UTF-16 or UTF-32 if the first bytes say so, else UTF-8, else Windows-1252.
/// The result has no byte-order mark and no NUL.
std::string to_utf8(std::string bytes, const std::string& encoding);

}  // namespace pinfeed::detail::listing
