#pragma once

#include <algorithm>
#include <string_view>

namespace pinfeed::detail {

inline bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// Takes the first line off `rest`, and returns it without its LF, CRLF or CR.
inline std::string_view take_line(std::string_view& rest) {
  const std::string_view line(rest.begin(), std::ranges::find_if(rest, ends_line));
  rest.remove_prefix(line.size());
  if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  return line;
}

}  // namespace pinfeed::detail
