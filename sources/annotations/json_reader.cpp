#include "sources/annotations/json_reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/annotations/spelled_numbers.h"

namespace pinfeed::detail {
namespace {

constexpr std::ptrdiff_t kLongestJsonWord = 1024;

bool ends_json_word(char c) {
  return c <= ' ' || c == ',' || c == ']' || c == '}' || c == ':' || c == '[' || c == '{' ||
         c == '"';
}

void append_code_point(std::string& out, std::uint32_t code) {
  constexpr std::array<std::uint32_t, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>(kLeads[more] | code >> 6 * more));
  for (int i = more - 1; i >= 0; --i) out.push_back(static_cast<char>(0x80 | (code >> 6 * i & 63)));
}

}  // namespace

JsonReader::JsonReader(Read read)
    : read_(std::move(read)), buffer_(1 << 20, '\0'), at_(buffer_.data()), end_(at_) {
  look_ahead();
  const std::string_view head(at_, end_);
  if (head.starts_with("\xef\xbb\xbf")) at_ += 3;
  if (head.substr(0, 4).find('\0') != head.npos || head.starts_with("\x1f\x8b") ||
      head.starts_with("PK\3\4")) {
    refuse({1, 1}, "it is UTF-16, compressed or no text at all; save it as JSON in UTF-8");
  }
}

void JsonReader::look_ahead() {
  const std::ptrdiff_t kept = end_ - at_;
  if (kept >= kLongestJsonWord || is_all_read_) return;
  std::memmove(buffer_.data(), at_, kept);
  const std::span room(reinterpret_cast<std::uint8_t*>(&buffer_[kept]), buffer_.size() - kept);
  const std::size_t count = read_(bytes_read_, room);
  is_all_read_ = count < room.size();
  bytes_read_ += count;
  at_ = buffer_.data();
  end_ = at_ + kept + count;
}

char JsonReader::skip_blanks() {
  for (;; ++at_) {
    if (at_ == end_) look_ahead();
    if (at_ == end_) return 0;
    if (*at_ == '\n') {
      ++line_;
      line_start_ = offset() + 1;
    } else if (*at_ != ' ' && *at_ != '\t' && *at_ != '\r') {
      return *at_;
    }
  }
}

JsonReader::Place JsonReader::place() {
  peek();
  return {line_, offset() - line_start_ + 1};
}

void JsonReader::refuse(Place place, std::string_view fault) {
  throw SourceError(text("line ", place.line, ", column ", place.column, ": ", fault));
}

void JsonReader::refuse_other_than(std::string_view wanted) {
  const Place here = place();
  look_ahead();
  if (at_ == end_) refuse(here, text("the file ends where ", wanted, " should come"));
  const std::string_view found(at_, std::min(at_ + 20, end_));
  refuse(here,
         text("expected ", wanted, ", and found: ", found.substr(0, found.find_first_of("\r\n"))));
}

std::string_view JsonReader::string() {
  const Place start = place();
  expect('"', "text in double quotes");
  text_.clear();
  for (;;) {
    const char* stop =
        std::find_if(at_, end_, [](char c) { return c == '"' || c == '\\' || c == '\n'; });
    text_.append(at_, stop);
    at_ = stop;
    look_ahead();
    if (at_ == end_ || *at_ == '\n') refuse(start, "this text has no closing quote");
    if (*at_ == '"') break;
    if (*at_ == '\\') add_escape();
  }
  ++at_;
  return text_;
}

std::uint32_t JsonReader::code_unit() {
  std::uint32_t unit = 0;
  if (end_ - at_ < 6 || at_[0] != '\\' || at_[1] != 'u' ||
      std::from_chars(at_ + 2, at_ + 6, unit, 16).ptr != at_ + 6) {
    refuse_other_than("an escape (a backslash itself is written twice)");
  }
  at_ += 6;
  return unit;
}

void JsonReader::add_escape() {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const std::size_t kind = kLetters.find(end_ - at_ > 1 ? at_[1] : 'u');
      kind != kLetters.npos) {
    text_.push_back(kMeanings[kind]);
    at_ += 2;
    return;
  }
  std::uint32_t code = code_unit();
  if (code >> 10 == 0xd800 >> 10 && std::string_view(at_, end_).starts_with("\\u")) {
    code = 0x10000 + ((code & 0x3ff) << 10 | (code_unit() & 0x3ff));
  } else if (code >> 7 == 0xdc80 >> 7) {  // Python's escape for a byte that is not UTF-8
    return text_.push_back(static_cast<char>(code));
  }
  append_code_point(text_, code);
}

std::string_view JsonReader::scalar() {
  if (peek() == '"') return string();
  look_ahead();
  const std::string_view word(at_, std::find_if(at_, end_, ends_json_word));
  if (word != "true" && word != "false" && word != "null" && !spelled_number(word)) {
    refuse_other_than("a number or text");
  }
  at_ += word.size();
  return text_.assign(word);
}

double JsonReader::number() {
  if (peek() == '"') {
    const Place start = place();
    if (const std::optional<double> value = spelled_number(string())) return *value;
    refuse(start, text("expected a number, and found: \"", text_.substr(0, 20), '"'));
  }
  look_ahead();
  double value = 0;
  const auto [stop, error] = std::from_chars(at_, end_, value);
  if (error != std::errc()) refuse_other_than("a number");
  at_ = stop;
  return value;
}

bool JsonReader::take_null() {
  if (peek() != 'n') return false;
  look_ahead();
  if (!std::string_view(at_, end_).starts_with("null")) return false;
  at_ += 4;
  return true;
}

// NOLINTBEGIN(misc-no-recursion): the depth is limited
void JsonReader::skip(int depth) {
  constexpr int kDeepest = 64;
  if (depth > kDeepest) refuse(place(), text("it is nested more than ", kDeepest, " levels deep"));
  if (peek() == '{') return object([&](std::string_view) { skip(depth + 1); });
  if (peek() == '[') return list([&] { skip(depth + 1); });
  scalar();
}
// NOLINTEND(misc-no-recursion)

void JsonReader::expect_end() {
  if (peek(); at_ != end_) refuse_other_than("the end of the file");
}

}  // namespace pinfeed::detail
