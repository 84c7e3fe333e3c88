#include "cache/entry.h"

#include <bit>
#include <cstring>

#include "cache/stored_targets.h"
#include "core/arithmetic.h"
#include "sources/index/encoding.h"

namespace pinfeed::detail {
namespace {

static_assert(sizeof(EntryHead) == 64, "it is stored, so it must have no padding");

/// The alternatives of Value; and the targets, which follow the columns as one without a name.
enum class ValueKind { integer, real, text, vector, targets };

void put_value(std::string& out, const Value& value) {
  put_number(out, value.index());
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    put_number(out, *integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    put_number(out, std::bit_cast<std::uint64_t>(*real));
  } else if (const auto* row = std::get_if<std::vector<float>>(&value)) {
    put_text(out, {reinterpret_cast<const char*>(row->data()), row->size() * sizeof(float)});
  } else {
    put_text(out, std::get<std::string>(value));
  }
}

Value take_value(IndexCursor& cursor, ValueKind kind) {
  if (kind == ValueKind::integer) return static_cast<std::int64_t>(cursor.number());
  if (kind == ValueKind::real) return std::bit_cast<double>(cursor.number());
  const std::string_view bytes = cursor.text();
  if (kind == ValueKind::text) return std::string(bytes);
  std::vector<float> row(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(row.data()), row.size() * sizeof(float));
  return row;
}

}  // namespace

std::size_t EntryHead::head_bytes() const {
  return round_up<std::size_t>(sizeof *this + jpeg_header_bytes + column_bytes, 16);
}

void EntryHead::read_columns(Sample& sample) const {
  IndexCursor cursor({reinterpret_cast<const char*>(this + 1) + jpeg_header_bytes, column_bytes});
  while (cursor.more()) {
    const std::string_view name = cursor.text();
    const auto kind = static_cast<ValueKind>(cursor.number());
    if (kind == ValueKind::targets) return take_targets(cursor, sample);
    sample.columns.insert_or_assign(std::string(name), take_value(cursor, kind));
  }
}

std::string write_head(SampleKey key, const KeptImage& image, const Sample& columns) {
  std::string out(sizeof(EntryHead), '\0');
  out += as_chars(image.jpeg_header);
  const std::size_t columns_start = out.size();
  for (const auto& [name, value] : columns.columns) {
    put_text(out, name);
    put_value(out, value);
  }
  if (has_targets(columns)) {
    put_text(out, "");
    put_number(out, static_cast<std::uint64_t>(ValueKind::targets));
    put_targets(out, columns);
  }
  const EntryHead head{key, image.layout, image.body.size, image.jpeg_header.size(),
                       out.size() - columns_start};
  std::memcpy(out.data(), &head, sizeof head);
  out.resize(head.head_bytes());
  return out;
}

}  // namespace pinfeed::detail
