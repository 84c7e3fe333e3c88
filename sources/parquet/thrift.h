// Thrift's compact protocol, in which Parquet writes its footers and page headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>

namespace pinfeed::detail {

/// Says what is wrong with the bytes of a Parquet file. Whoever catches it knows the file's name.
class ParquetDamage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The bytes ended too soon. That is no damage if the reader was given only the first few.
class ParquetCutShort : public ParquetDamage {
 public:
  ParquetCutShort() : ParquetDamage("it ends in the middle of a value") {}
};

/// Takes a number of seven bits a byte, low bits first, from the front of `bytes`.
std::uint64_t take_parquet_varint(std::string_view& bytes);

/// A cursor that points at one value, at first the outermost struct. Each call reads that value,
/// and throws ParquetDamage if it is of another type.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : rest_(bytes) {}

  /// Calls `on_field` with the id of each field of a struct. A field that it does not read is
  /// skipped.
  void fields(const std::function<void(std::int64_t id)>& on_field);
  /// The same for the elements of a list.
  void elements(const std::function<void()>& on_element);
  std::int64_t integer();
  /// An integer that must not be negative.
  std::uint64_t count();
  bool boolean();

  std::size_t bytes_left() const { return rest_.size(); }

 private:
  // The numbers are the protocol's. `none` also means that the value has been read.
  enum class Type : std::uint8_t {
    none,
    yes,
    no,
    byte,
    int16,
    int32,
    int64,
    real,
    binary,
    list,
    set,
    map,
    structure,
    uuid
  };

  std::string_view take(std::uint64_t size);
  std::uint8_t take_byte() { return static_cast<std::uint8_t>(take(1).front()); }
  void begin(bool has_right_type);
  void visit(Type type, const std::function<void()>& on_value);
  void visit_element(unsigned type, const std::function<void()>& on_value);
  void skip();

  std::string_view rest_;
  Type next_ = Type::structure;
  int depth_ = 0;
};

}  // namespace pinfeed::detail
