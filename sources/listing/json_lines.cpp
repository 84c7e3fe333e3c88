#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/spelling/lines.h"
#include "sources/listing/table.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

using Json = nlohmann::json;

/// Json::dump recurses into nested values, so their depth is limited.
constexpr int kMaxJsonDepth = 64;

/// Python's json module writes a missing number as NaN, which JSON lacks.
std::string with_null_for_nan(std::string_view source) {
  std::string out;
  bool quoted = false;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (!quoted && source.substr(at, 3) == "NaN") {
      out += "null";
      at += 2;
      continue;
    }
    out += source[at];
    if (source[at] == '"') quoted = !quoted;
    if (source[at] == '\\') out += source.substr(++at, 1);
  }
  return out;
}

Json parse_object(std::string_view source, std::size_t line) {
  Json::parser_callback_t limit_depth;
  if (std::ranges::count_if(source, [](char c) { return c == '[' || c == '{'; }) > kMaxJsonDepth) {
    limit_depth = [&](int depth, Json::parse_event_t, Json&) {
      if (depth > kMaxJsonDepth) refuse(line, "the limit is ", kMaxJsonDepth, " levels of nesting");
      return true;
    };
  }
  Json object = Json::parse(source, limit_depth, false);
  if (object.is_discarded()) object = Json::parse(with_null_for_nan(source), limit_depth, false);
  if (!object.is_object()) {
    refuse(line, shown(source),
           " is not valid JSON Lines, which has one whole object on each line, with double ",
           "quotes, finite numbers and no comma at the end");
  }
  return object;
}

}  // namespace

Table read_json_lines(std::string_view content) {
  const std::size_t bytes = content.size();
  Table table;
  std::map<std::string, std::size_t, std::less<>> positions;
  for (std::size_t line = 1; !content.empty(); ++line) {
    const std::string_view source = trim(take_line(content));
    if (source.empty()) continue;
    const Json object = parse_object(source, line);
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
      const auto [position, is_new] = positions.try_emplace(name, positions.size());
      if (positions.size() > kMaxColumns) refuse(line, "the limit is ", kMaxColumns, " columns");
      if (is_new) table.columns.push_back({name});
      Table::Column& column = table.columns[position->second];
      while (column.cells.size() < table.lines.size()) column.cells.push_back("");
      if (value.is_string()) {
        column.holds_strings = true;
        column.cells.push_back(value.get_ref<const std::string&>());
      } else if (value.is_number_unsigned()) {
        column.cells.push_back(std::to_string(value.get<std::uint64_t>()));  // dump() is slow
      } else if (!value.is_null()) {
        column.cells.push_back(value.dump());
      }
    }
    table.lines.push_back(static_cast<std::uint32_t>(line));
    limit_cells(table, bytes);
  }
  for (Table::Column& column : table.columns) {
    while (column.cells.size() < table.lines.size()) column.cells.push_back("");
  }
  if (!table.lines.empty()) table.header_line = table.lines.front();
  return table;
}

}  // namespace pinfeed::detail::listing
