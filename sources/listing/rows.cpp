#include "sources/listing/rows.h"

#include <algorithm>

#include "core/spelling/lines.h"
#include "sources/listing/table.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

template <class Stop>
std::size_t length_until(std::string_view from, Stop stop) {
  return std::ranges::find_if(from, stop) - from.begin();
}

}  // namespace

bool RowReader::next(Row& row) {
  while (!rest_.empty()) {
    row.line = line_;
    std::size_t count = 0;
    std::size_t filled = 0;
    for (bool more = true; more;) {
      if (count == kMaxColumns) refuse(line_, "the limit is ", kMaxColumns, " columns");
      if (count == row.cells.size()) row.cells.emplace_back();
      std::string& cell = row.cells[count];
      skip_blanks(rest_);
      if (!read_quoted(cell)) {
        const std::size_t length = plain_length(count);
        cell = trim(rest_.substr(0, length));
        rest_.remove_prefix(length);
      }
      ++count;
      if (!cell.empty()) filled = count;
      more = !rest_.empty() && !ends_line(rest_.front());
      if (more && dialect_.delimiter != ' ') rest_.remove_prefix(1);
    }
    take_line(rest_);
    ++line_;
    row.cells.resize(filled);
    if (filled > 0) return true;
  }
  return false;
}

void RowReader::skip_blanks(std::string_view& from) const {
  from.remove_prefix(length_until(
      from, [&](char c) { return !is_blank(c) || (c == '\t' && dialect_.delimiter == c); }));
}

std::size_t RowReader::plain_length(std::size_t position) const {
  if (dialect_.delimiter != ' ') {
    return length_until(rest_, [&](char c) { return c == dialect_.delimiter || ends_line(c); });
  }
  if (position != 0 && position == dialect_.last_cell) return length_until(rest_, ends_line);
  if (position == 0 && dialect_.path_first) {
    const std::string_view line = rest_.substr(0, length_until(rest_, ends_line));
    for (std::size_t begin = 0; begin < line.size();) {
      const std::size_t length = length_until(line.substr(begin), is_blank);
      if (is_image_name(line.substr(begin, length))) return begin + length;
      begin += length + 1;
    }
  }
  return length_until(rest_, [](char c) { return is_blank(c) || ends_line(c); });
}

/// Reads a quoted cell, or returns false if the next cell is not one. A cell that goes on after its
/// closing quote, as captions in TSV files do, counts as unquoted.
bool RowReader::read_quoted(std::string& cell) {
  if (!rest_.starts_with('"')) return false;
  std::string_view after = rest_.substr(1);
  for (cell.clear();; cell += '"', after.remove_prefix(1)) {
    const std::size_t quote = after.find('"');
    if (quote == after.npos) refuse(line_, "a quote is never closed");
    cell += after.substr(0, quote);
    after.remove_prefix(quote + 1);
    if (!after.starts_with('"')) break;
  }
  const bool spaced = dialect_.delimiter == ' ' && !after.empty() && is_blank(after.front());
  skip_blanks(after);
  if (!spaced && !after.empty() && after.front() != dialect_.delimiter && !ends_line(after[0])) {
    return false;
  }
  const std::size_t opened = line_;
  for (std::string_view inside = cell; !inside.empty();) {
    const std::size_t size = inside.size();
    const std::string_view line = take_line(inside);
    if (line.size() == size) break;
    // Two stray quotes would otherwise swallow the rows between them.
    if (is_blank(dialect_.delimiter) && line.find('\t') != line.npos && is_image_name(line)) {
      refuse(opened, "a quote is still open at the end of line ", line_, ", which lists an image");
    }
    ++line_;
    const std::size_t length =
        length_until(inside, [&](char c) { return c == dialect_.delimiter || ends_line(c); });
    if (is_image_name(inside.substr(0, length))) {
      refuse(opened, "a quote is still open on line ", line_, ", which lists another image");
    }
  }
  rest_ = after;
  return true;
}

}  // namespace pinfeed::detail::listing
