#include "sources/listing/numbers.h"

#include <algorithm>
#include <string>

#include "core/spelling/number.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

constexpr std::string_view kDigits = "0123456789";

template <class Number>
std::optional<Number> parse_whole_cell(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  return spelled_number<Number>(cell);
}

/// Whether `whole` is digits with `mark` between the thousands, as in "-12,345,678".
bool is_grouped(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  if (whole.starts_with('0') || whole.size() % 4 == 0) return false;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const bool between = (whole.size() - i) % 4 == 0;
    if (between ? whole[i] != mark : kDigits.find(whole[i]) == kDigits.npos) return false;
  }
  return true;
}

/// Respells a typeset minus sign, and no-break spaces between thousands. The result may lie in
/// `buffer`.
std::string_view in_ascii(std::string_view cell, std::string& buffer) {
  cell = trim(cell);
  if (cell.find_first_of("\xc2\xe2") == cell.npos) return cell;
  buffer = cell;
  if (buffer.starts_with("\u2212")) buffer.replace(0, 3, 1, '-');
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = buffer.find(space, at)) != buffer.npos;) {
      buffer.replace(at, space.size(), 1, ' ');
    }
  }
  if (is_grouped(buffer.substr(0, buffer.find_first_of(".,")), ' ')) std::erase(buffer, ' ');
  return buffer;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view cell) {
  std::string buffer;
  cell = in_ascii(cell, buffer);
  if (const auto number = parse_whole_cell<std::int64_t>(cell)) return number;
  const std::string word = lower(cell.substr(0, 6));
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

std::optional<double> parse_real(std::string_view cell, char decimal) {
  std::string buffer;
  cell = in_ascii(cell, buffer);
  if (decimal == '.' && cell.find(',') == cell.npos) return parse_whole_cell<double>(cell);
  const char mark = decimal == '.' ? ',' : '.';
  const std::string_view whole = cell.substr(0, cell.find(decimal));
  if (cell.find(mark, whole.size()) != cell.npos) return std::nullopt;
  if (whole.find(mark) != whole.npos && !is_grouped(whole, mark)) return std::nullopt;
  std::string plain(cell);
  std::erase(plain, mark);
  std::ranges::replace(plain, decimal, '.');
  return parse_whole_cell<double>(plain);
}

bool parse_vector(std::string_view cell, std::vector<float>& into) {
  // pandas writes a tuple as "(1, 2)". Without ", ", brackets may be an accountant's minus sign.
  const bool is_tuple =
      cell.starts_with('(') && cell.ends_with(')') && cell.find(", ") != cell.npos;
  if (!is_tuple && (!cell.starts_with('[') || !cell.ends_with(']'))) return false;
  cell = cell.substr(1, cell.size() - 2);
  while (!cell.empty()) {
    const std::string_view item = cell.substr(0, cell.find_first_of(", \r\n"));
    cell.remove_prefix(std::min(item.size() + 1, cell.size()));
    if (item.empty()) continue;
    const auto integer = parse_integer(item);
    const auto number = integer ? static_cast<double>(*integer) : parse_real(item, '.');
    if (!number) return false;
    into.push_back(static_cast<float>(*number));
  }
  return true;
}

bool is_missing(std::string_view cell) {
  const std::string word = lower(trim(cell).substr(0, 5));
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "<na>" ||
         word == "nan" || word == "null" || word == "none";
}

bool resembles_number(std::string_view cell) {
  std::string rest(cell);
  for (const std::string_view sign : {"€", "£", "\u2212", "\u00a0", "\u202f"}) {
    if (const std::size_t at = rest.find(sign); at != rest.npos) rest.erase(at, sign.size());
  }
  return rest.find_first_of(kDigits) != rest.npos &&
         rest.find_first_not_of("0123456789.,%$' []", rest[0] == '-' ? 1 : 0) == rest.npos;
}

}  // namespace pinfeed::detail::listing
