#include "decoders/values/tiff/directory.h"

#include <algorithm>
#include <array>

#include "pinfeed/error.h"

namespace pinfeed::detail {

std::uint64_t TiffNumbers::operator[](std::size_t index) const {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) {
    value = value << 8 | bytes[index * width + (big_endian ? i : width - 1 - i)];
  }
  return value;
}

bool is_tiff(Bytes file) {
  return std::ranges::any_of(std::array{"II*\0", "MM\0*", "II+\0", "MM\0+"}, [&](const char* mark) {
    return as_chars(file).starts_with(std::string_view(mark, 4));
  });
}

TiffDirectory::TiffDirectory(Bytes file) : file_(file) {
  if (number_at(2, 2) == '+') word_ = 8;
}

TiffDirectory TiffDirectory::first_of(Bytes file) {
  TiffDirectory first(file);
  first.move_to(first.number_at(first.word_, first.word_));
  return first;
}

std::optional<TiffDirectory> TiffDirectory::next() const {
  const std::uint64_t at = number_at(end_, word_);
  if (at == 0) return {};
  TiffDirectory following = *this;
  following.move_to(at);
  return following;
}

void TiffDirectory::move_to(std::uint64_t at) {
  const std::size_t count_bytes = word_ == 8 ? 8 : 2;
  const std::uint64_t count = number_at(at, count_bytes);
  begin_ = at + count_bytes;
  end_ = begin_ + bytes_at(begin_, count, entry_bytes()).size();
}

Bytes TiffDirectory::bytes_at(std::uint64_t at, std::uint64_t count, std::size_t width) const {
  if (at > file_.size() || count > (file_.size() - at) / width) {
    throw SampleError("the TIFF is truncated or damaged: a part of it lies past the file's end");
  }
  return file_.subspan(at, count * width);
}

std::uint64_t TiffDirectory::number_at(std::uint64_t at, std::size_t width) const {
  return TiffNumbers{bytes_at(at, width), width, big_endian()}[0];
}

TiffNumbers TiffDirectory::numbers(TiffTag tag) const {
  // The bytes in a value of each TIFF type. Ratios, floats and unknown types have 0, and are not
  // read.
  constexpr std::array<std::size_t, 18> kWidths{0, 1, 1, 2, 4, 0, 1, 1, 2,
                                                4, 0, 0, 0, 4, 0, 0, 8, 8};
  for (std::size_t entry = begin_; entry < end_; entry += entry_bytes()) {
    if (number_at(entry, 2) != static_cast<std::uint64_t>(tag)) continue;
    const std::uint64_t type = number_at(entry + 2, 2);
    const std::size_t width = type < kWidths.size() ? kWidths[type] : 0;
    if (width == 0) break;
    const std::uint64_t count = number_at(entry + 4, word_);
    const std::size_t value = entry + 4 + word_;  // or its offset, if it does not fit there
    const std::uint64_t at = count <= word_ / width ? value : number_at(value, word_);
    return {bytes_at(at, count, width), width, big_endian()};
  }
  return {};
}

std::uint64_t TiffDirectory::number(TiffTag tag, std::uint64_t otherwise) const {
  const TiffNumbers found = numbers(tag);
  return found.size() == 0 ? otherwise : found[0];
}

}  // namespace pinfeed::detail
