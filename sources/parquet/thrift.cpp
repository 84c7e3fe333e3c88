#include "sources/parquet/thrift.h"

namespace pinfeed::detail {
namespace {

std::int64_t from_zigzag(std::uint64_t number) {
  return static_cast<std::int64_t>(number >> 1 ^ (0 - (number & 1)));
}

}  // namespace

std::uint64_t take_parquet_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (bytes.empty()) throw ParquetCutShort();
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  throw ParquetDamage("a number has more than 64 bits");
}

std::string_view ThriftReader::take(std::uint64_t size) {
  if (size > rest_.size()) throw ParquetCutShort();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

void ThriftReader::begin(bool has_right_type) {
  if (!has_right_type) throw ParquetDamage("a field has the wrong type");
  next_ = Type::none;
}

std::int64_t ThriftReader::integer() {
  begin(next_ == Type::int16 || next_ == Type::int32 || next_ == Type::int64);
  return from_zigzag(take_parquet_varint(rest_));
}

std::uint64_t ThriftReader::count() {
  const std::int64_t number = integer();
  if (number < 0) throw ParquetDamage("a size is negative");
  return static_cast<std::uint64_t>(number);
}

bool ThriftReader::boolean() {
  const bool is_true = next_ == Type::yes;
  begin(is_true || next_ == Type::no);
  return is_true;
}

// NOLINTBEGIN(misc-no-recursion): `visit` bounds the depth
void ThriftReader::fields(const std::function<void(std::int64_t)>& on_field) {
  begin(next_ == Type::structure);
  std::int64_t id = 0;
  for (std::uint8_t head = take_byte(); head != 0; head = take_byte()) {
    const int step = head >> 4;
    id = step != 0 ? id + step : static_cast<std::int16_t>(from_zigzag(take_parquet_varint(rest_)));
    visit(static_cast<Type>(head & 15), [&] { on_field(id); });
  }
}

void ThriftReader::elements(const std::function<void()>& on_element) {
  begin(next_ == Type::list || next_ == Type::set);
  const unsigned head = take_byte();
  const std::uint64_t size = head >> 4 == 15 ? take_parquet_varint(rest_) : head >> 4;
  for (std::uint64_t i = 0; i < size; ++i) visit_element(head & 15, on_element);
}

void ThriftReader::visit(Type type, const std::function<void()>& on_value) {
  constexpr int kDeepest = 32;
  if (type == Type::none || type > Type::uuid) throw ParquetDamage("a field has an unknown type");
  if (++depth_ > kDeepest) throw ParquetDamage("its fields are nested too deeply");
  next_ = type;
  if (on_value) on_value();
  skip();
  --depth_;
}

// A boolean field's value lies in the field's header, but a boolean in a list takes a byte. So
// every element takes at least one byte, and a list that claims to be huge soon runs out of input.
void ThriftReader::visit_element(unsigned type, const std::function<void()>& on_value) {
  const auto stated = static_cast<Type>(type);
  visit(stated == Type::yes || stated == Type::no ? Type::byte : stated, on_value);
}

void ThriftReader::skip() {
  switch (next_) {
    case Type::none:
    case Type::yes:
    case Type::no:
      break;
    case Type::byte:
      take(1);
      break;
    case Type::int16:
    case Type::int32:
    case Type::int64:
      integer();
      break;
    case Type::real:
      take(8);
      break;
    case Type::uuid:
      take(16);
      break;
    case Type::binary:
      take(take_parquet_varint(rest_));
      break;
    case Type::list:
    case Type::set:
      elements({});
      break;
    case Type::map: {
      const std::uint64_t size = take_parquet_varint(rest_);
      const unsigned types = size == 0 ? 0 : take_byte();
      for (std::uint64_t i = 0; i < size; ++i) {
        visit_element(types >> 4, {});
        visit_element(types & 15, {});
      }
      break;
    }
    case Type::structure:
      fields([](std::int64_t) {});
      break;
  }
  next_ = Type::none;
}
// NOLINTEND(misc-no-recursion)

}  // namespace pinfeed::detail
