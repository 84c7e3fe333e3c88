#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace pinfeed::detail {

/// Reads JSON a value at a time, through a buffer of a megabyte. Malformed text is a SourceError
/// that starts with its line and column. NaN and Infinity, which Python writes, count as numbers.
class JsonReader {
 public:
  /// Fills the span from an offset in the file, and returns fewer bytes only at the file's end.
  using Read = std::function<std::size_t(std::uint64_t, std::span<std::uint8_t>)>;

  struct Place {
    std::uint64_t line = 0;
    std::uint64_t column = 0;
  };

  explicit JsonReader(Read read);

  /// The first character of what comes next; 0 at the end.
  char peek() { return at_ != end_ && *at_ > ' ' ? *at_ : skip_blanks(); }
  /// The line and column of what comes next.
  Place place();
  [[noreturn]] static void refuse(Place place, std::string_view fault);
  [[noreturn]] void refuse_other_than(std::string_view wanted);

  /// `member(key)` must read or skip the value. The key is valid until it does.
  template <class Member>
  void object(const Member& member) {  // NOLINT(misc-no-recursion): skip limits the depth
    expect('{', "an object");
    if (take('}')) return;
    do {
      const std::string_view key = string();
      expect(':', "':'");
      member(key);
    } while (take(','));
    expect('}', "',' or '}'");
  }

  /// `item()` must read or skip one value.
  template <class Item>
  void list(const Item& item) {  // NOLINT(misc-no-recursion): skip limits the depth
    expect('[', "a list");
    if (take(']')) return;
    do {
      item();
    } while (take(','));
    expect(']', "',' or ']'");
  }

  /// Reads a string. The view is valid until the next string or scalar is read.
  std::string_view string();
  /// Reads a string, or a number, true, false or null as it is spelled. The view is as string()'s.
  std::string_view scalar();
  /// Reads a number, which may be in quotes.
  double number();
  /// Reads a null, if that is next.
  bool take_null();
  void skip(int depth = 0);
  void expect_end();

 private:
  bool take(char mark) {
    if (peek() != mark) return false;
    ++at_;
    return true;
  }
  void expect(char mark, std::string_view wanted) {
    if (!take(mark)) refuse_other_than(wanted);
  }
  char skip_blanks();
  /// Makes sure that a whole number, word or escape is in the buffer, unless the file ends first.
  void look_ahead();
  void add_escape();
  std::uint32_t code_unit();
  std::uint64_t offset() const { return bytes_read_ - (end_ - at_); }

  Read read_;
  std::string buffer_;
  const char* at_;
  const char* end_;
  std::uint64_t bytes_read_ = 0;
  bool is_all_read_ = false;
  std::uint64_t line_ = 1;
  std::uint64_t line_start_ = 0;
  std::string text_;
};

}  // namespace pinfeed::detail
