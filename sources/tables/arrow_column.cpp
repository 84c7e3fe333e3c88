#include "sources/tables/arrow_column.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

[[noreturn]] void refuse_damaged_table() {
  throw SampleError("the table is damaged: the row lies outside its buffers");
}

template <class T>
T arrow_element(ArrowChunk::Buffer buffer, std::size_t index) {
  if constexpr (std::is_same_v<T, bool>) {
    return (arrow_element<std::uint8_t>(buffer, index / 8) >> index % 8 & 1) != 0;
  } else {
    if (index >= buffer.size() / sizeof(T)) refuse_damaged_table();
    T element;
    std::memcpy(&element, &buffer[index * sizeof(T)], sizeof(T));
    return element;
  }
}

bool is_arrow_null(ArrowChunk::Buffer validity, std::size_t index) {
  return !validity.empty() && !arrow_element<bool>(validity, index);
}

template <class T>
std::optional<Value> arrow_numbers(const ArrowChunk& chunk, std::size_t begin, std::size_t end,
                                   bool list) {
  if (list) {
    std::vector<float> row;
    for (std::size_t i = begin; i < end; ++i) {
      if (is_arrow_null(chunk.element_validity, i)) return std::nullopt;
      row.push_back(static_cast<float>(arrow_element<T>(chunk.elements, i)));
    }
    return row;
  }
  const T number = arrow_element<T>(chunk.elements, begin);
  if constexpr (std::is_same_v<T, std::uint64_t>) {
    if (!std::in_range<std::int64_t>(number)) return std::nullopt;
  }
  return static_cast<std::conditional_t<std::is_integral_v<T>, std::int64_t, double>>(number);
}

auto arrow_numbers_for(char element) {
  switch (element) {
    case '?':
      return &arrow_numbers<bool>;
    case 'b':
      return &arrow_numbers<std::int8_t>;
    case 'B':
      return &arrow_numbers<std::uint8_t>;
    case 'h':
      return &arrow_numbers<std::int16_t>;
    case 'H':
      return &arrow_numbers<std::uint16_t>;
    case 'i':
      return &arrow_numbers<std::int32_t>;
    case 'I':
      return &arrow_numbers<std::uint32_t>;
    case 'q':
      return &arrow_numbers<std::int64_t>;
    case 'Q':
      return &arrow_numbers<std::uint64_t>;
    case 'f':
      return &arrow_numbers<float>;
    case 'd':
      return &arrow_numbers<double>;
    default:
      throw std::logic_error("Arrow: an unknown type of element");
  }
}

}  // namespace

ArrowColumn::ArrowColumn(ArrowType type, std::vector<ArrowChunk> chunks)
    : type_(type), chunks_(std::move(chunks)) {
  std::size_t rows = 0;
  for (const ArrowChunk& chunk : chunks_) ends_.push_back(rows += chunk.rows);
}

std::optional<ArrowColumn::Run> ArrowColumn::run(std::size_t row) const {
  const auto end = std::ranges::upper_bound(ends_, row);
  if (end == ends_.end()) refuse_damaged_table();
  const ArrowChunk& chunk = chunks_[end - ends_.begin()];
  const std::size_t at = chunk.first_row + chunk.rows - (*end - row);
  if (is_arrow_null(chunk.validity, at)) return std::nullopt;
  const auto offset = [&](std::size_t i) -> std::size_t {
    if (type_.offset_bytes == 0) return i * type_.width;
    return type_.offset_bytes == 4 ? arrow_element<std::uint32_t>(chunk.offsets, i)
                                   : arrow_element<std::uint64_t>(chunk.offsets, i);
  };
  const Run found{&chunk, chunk.first_element + offset(at), chunk.first_element + offset(at + 1)};
  if (found.begin > found.end) refuse_damaged_table();
  return found;
}

std::optional<std::string_view> ArrowColumn::bytes(std::size_t row) const {
  const std::optional<Run> found = run(row);
  if (!found) return std::nullopt;
  const ArrowChunk::Buffer elements = found->chunk->elements;
  if (found->end > elements.size()) refuse_damaged_table();
  return std::string_view(reinterpret_cast<const char*>(elements.data()) + found->begin,
                          found->end - found->begin);
}

std::optional<Value> ArrowColumn::value(std::size_t row) const {
  if (type_.element == 's') {
    if (const auto text = bytes(row)) return std::string(*text);
  } else if (const std::optional<Run> found = run(row)) {
    return arrow_numbers_for(type_.element)(*found->chunk, found->begin, found->end, type_.list);
  }
  return std::nullopt;
}

}  // namespace pinfeed::detail
