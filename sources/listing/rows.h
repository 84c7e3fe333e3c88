#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pinfeed::detail::listing {

struct Dialect {
  /// A space stands for any run of blanks. With '\n', each line is one cell.
  char delimiter = '\n';
  /// With a space as the delimiter: the first cell runs to an image's extension, spaces included.
  bool path_first = false;
  /// With a space as the delimiter: the cell at this position is the rest of the line. 0 for none.
  std::size_t last_cell = 0;
};

struct Row {
  std::size_t line = 0;
  /// The cells' texts without their quotes. Blank cells at the end of the row are dropped.
  std::vector<std::string> cells;
};

/// Splits text into rows, as RFC 4180 does but with any line ending.
class RowReader {
 public:
  RowReader(std::string_view content, Dialect dialect) : rest_(content), dialect_(dialect) {}

  /// Passes over blank rows, and returns false at the end.
  bool next(Row& row);

 private:
  bool read_quoted(std::string& cell);
  std::size_t plain_length(std::size_t position) const;
  void skip_blanks(std::string_view& from) const;

  std::string_view rest_;
  Dialect dialect_;
  std::size_t line_ = 1;
};

}  // namespace pinfeed::detail::listing
