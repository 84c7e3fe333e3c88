#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "pinfeed/error.h"
#include "pinfeed/sources/file_list.h"
#include "storage/url.h"

namespace pinfeed::detail::listing {

constexpr std::size_t kMaxColumns = 32768;

/// Many strings in one allocation.
class Texts {
 public:
  void push_back(std::string_view item) { ends_.push_back(bytes_.append(item).size()); }
  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t i) const {
    const std::size_t begin = i == 0 ? 0 : ends_[i - 1];
    return {bytes_.data() + begin, ends_[i] - begin};
  }
  bool all_blank() const { return bytes_.empty(); }

 private:
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

/// A listing's cells, before they have roles or types.
struct Table {
  struct Column {
    std::string name;  ///< with no header, its position
    Texts cells{};
    bool holds_strings = false;  ///< whether any of its cells was a JSON string
  };

  std::vector<Column> columns;
  std::vector<std::uint32_t> lines;  ///< where each row starts, from 1
  std::size_t header_line = 0;       ///< 0 if the columns have no names
  char delimiter = 0;                ///< 0 for JSON
  /// Whether the listing seems to be from a locale in which "1.250" means 1250.
  bool points_may_group = false;
};

/// Whether a cell, completed by the template and the root, names a file.
using Exists = std::function<bool(std::string_view)>;

Table read_delimited(std::string_view content, const FileListOptions& options,
                     const Exists& exists);
Table read_json_lines(std::string_view content);

template <class... Parts>
[[noreturn]] void refuse(std::size_t line, const Parts&... parts) {
  throw SourceError(text("line ", line, ": ", parts...));
}

/// Every row has a cell in every column, so short rows under many columns would make a table that
/// is quadratic in the size of the listing, which is `bytes`.
inline void limit_cells(const Table& table, std::size_t bytes) {
  const std::size_t most = (std::size_t{1} << 22) + 8 * bytes;
  if (table.lines.size() * table.columns.size() <= most) return;
  refuse(table.lines.back(), table.lines.size(), " rows of ", table.columns.size(),
         " columns are nearly all blank, and the limit for a listing of this size is ", most,
         " cells; remove the columns that few rows have");
}

/// A cell as messages show it. A NUL, which JSON can spell, would end the message. A URL
/// loses what may be credentials.
inline std::string shown(std::string_view whole) {
  const std::string safe = shown_path(whole);
  const std::string_view cell = safe;
  const std::string_view start = cell.substr(0, std::min<std::size_t>(cell.find('\0'), 120));
  return text("'", printable(start), start.size() < cell.size() ? "...'" : "'");
}

}  // namespace pinfeed::detail::listing
