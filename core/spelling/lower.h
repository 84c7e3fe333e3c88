#pragma once

#include <string>
#include <string_view>

namespace pinfeed::detail {

/// ASCII letters only, whatever the locale.
inline std::string lower(std::string_view name) {
  std::string out(name);
  for (char& c : out) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return out;
}

}  // namespace pinfeed::detail
