#pragma once

#include <cstddef>
#include <locale>
#include <sstream>
#include <string>

#include "pinfeed/sample.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

/// Joins the parts of a message.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

inline std::string describe(Size size) {
  return text(size.height, " high and ", size.width, " wide");
}

inline std::string kind_of(const Value& value) {
  if (const auto* row = std::get_if<std::vector<float>>(&value)) {
    return text("a vector of ", row->size());
  }
  if (std::holds_alternative<std::string>(value)) return "text";
  return std::holds_alternative<double>(value) ? "a float" : "an integer";
}

inline std::string mebibytes(std::size_t bytes) {
  const std::size_t tenths = bytes / 1024 * 10 / 1024;
  return tenths == 0 ? text(bytes, " bytes") : text(tenths / 10, ".", tenths % 10, " MiB");
}

}  // namespace pinfeed::detail
