#include "sources/parquet/pages.h"

#include <libdeflate.h>

#include <bit>
#include <cstring>

#include "core/text.h"
#include "sources/parquet/metadata.h"

namespace pinfeed::detail {
namespace {

/// Reads `count` numbers of `width` bits in Parquet's RLE/bit-packing hybrid. Each run is one
/// number repeated, or groups of eight numbers with their bits packed.
std::vector<std::uint32_t> decode_rle_hybrid(std::string_view bytes, std::size_t width,
                                             std::size_t count) {
  if (width > 32) throw ParquetDamage("a page's numbers have more than 32 bits");
  const auto number_at = [&](std::size_t bit) {
    if (bit + width > bytes.size() * 8) throw ParquetCutShort();
    std::uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, bit / 8);
    return static_cast<std::uint32_t>(word >> bit % 8 & ((std::uint64_t{1} << width) - 1));
  };
  std::vector<std::uint32_t> numbers;
  while (numbers.size() < count) {
    const std::uint64_t head = take_parquet_varint(bytes);
    const std::size_t missing = count - numbers.size();
    const std::size_t length = std::min<std::uint64_t>(head >> 1, missing);
    if ((head & 1) == 0) {
      numbers.insert(numbers.end(), length, number_at(0));
      bytes.remove_prefix((width + 7) / 8);
    } else {
      for (std::size_t i = 0; i < std::min(length * 8, missing); ++i) {
        numbers.push_back(number_at(i * width));
      }
      bytes.remove_prefix(std::min(length * width, bytes.size()));
    }
  }
  return numbers;
}

/// Goes through one page's body from front to back.
class PageBody {
 public:
  PageBody(PageBytes& bytes, std::uint64_t start, std::uint64_t size)
      : bytes_(bytes), at_(start), end_(start + size) {}

  PageValues::Place step_over(std::uint64_t size) {
    if (size > end_ - at_) throw ParquetCutShort();
    return {static_cast<std::uint32_t>(std::exchange(at_, at_ + size)),
            static_cast<std::uint32_t>(size)};
  }
  /// The view lasts until the next call.
  std::string_view take(std::uint64_t size) { return bytes_.view(step_over(size).offset, size); }
  std::string_view take_rest() { return take(end_ - at_); }
  std::uint32_t take_length() {
    std::uint32_t length = 0;
    std::memcpy(&length, take(sizeof length).data(), sizeof length);
    return length;
  }
  PageValues::Place step_over_value() { return step_over(take_length()); }

 private:
  PageBytes& bytes_;
  std::uint64_t at_;
  std::uint64_t end_;
};

/// Finds the offset and size of each row's value, a page at a time.
class PlaceFinder {
 public:
  explicit PlaceFinder(const PageFormat& format) : format_(format) {}

  void add(const PageHeader& header, PageBody body) {
    if (header.kind == PageHeader::Kind::dictionary) {
      dictionary_.clear();
      for (std::size_t i = 0; i < header.values; ++i) dictionary_.push_back(body.step_over_value());
    } else if (header.has_rows()) {
      add_rows(header, body);
    }
  }

  std::vector<PageValues::Place> finish() {
    if (places_.size() != format_.rows) throw ParquetDamage("the pages have too few rows");
    return std::move(places_);
  }

 private:
  std::vector<std::uint32_t> take_levels(const PageHeader& header, PageBody& body) const {
    body.step_over(header.repetition_bytes);
    std::string_view levels = body.take(header.definition_bytes);
    if (header.kind == PageHeader::Kind::data && format_.full_level != 0) {
      if (header.level_encoding != PageHeader::Encoding::rle) {
        throw ParquetDamage("a page marks its nulls in the obsolete encoding BIT_PACKED");
      }
      levels = body.take(body.take_length());
    }
    if (format_.full_level == 0) return std::vector<std::uint32_t>(header.values);
    return decode_rle_hybrid(levels, std::bit_width(format_.full_level), header.values);
  }

  void add_rows(const PageHeader& header, PageBody& body) {
    if (header.values > format_.rows - places_.size()) {
      throw ParquetDamage("the pages have too many rows");
    }
    if (header.encoding != PageHeader::Encoding::plain && !header.needs_dictionary()) {
      throw ParquetDamage("a page has an encoding that the footer does not name");
    }
    const std::vector<std::uint32_t> levels = take_levels(header, body);
    const std::size_t present = std::ranges::count(levels, format_.full_level);
    std::vector<std::uint32_t> entries;
    if (header.needs_dictionary() && present != 0) {
      const auto width = static_cast<std::uint8_t>(body.take(1).front());
      entries = decode_rle_hybrid(body.take_rest(), width, present);
    }
    auto entry = entries.begin();
    for (const std::uint32_t level : levels) {
      if (level != format_.full_level) {
        places_.emplace_back();
      } else if (!header.needs_dictionary()) {
        places_.push_back(body.step_over_value());
      } else if (*entry < dictionary_.size()) {
        places_.push_back(dictionary_[*entry++]);
      } else {
        throw ParquetDamage("a row names a value that the dictionary lacks");
      }
    }
  }

  const PageFormat& format_;
  std::vector<PageValues::Place> dictionary_;
  std::vector<PageValues::Place> places_;
};

/// A header's length is not stored, so this tries longer and longer reads. Most headers are short,
/// but their statistics can hold whole images.
PageHeader page_header_at(PageBytes& pages, std::uint64_t offset) {
  const std::uint64_t left = pages.size() - offset;
  for (std::uint64_t size = 256; size < left; size *= 16) {
    try {
      return PageHeader(pages.view(offset, size));
    } catch (const ParquetCutShort&) {
      continue;
    }
  }
  return PageHeader(pages.view(offset, left));
}

/// Each page's header, and where its body starts.
std::vector<std::pair<PageHeader, std::uint64_t>> page_headers_of(PageBytes& pages) {
  std::vector<std::pair<PageHeader, std::uint64_t>> found;
  for (std::uint64_t at = 0; at < pages.size();) {
    const PageHeader header = page_header_at(pages, at);
    const std::uint64_t body = at + header.header_bytes;
    at = body + header.stored_bytes;
    if (at > pages.size()) throw ParquetDamage("a page is longer than the room that it has");
    if (header.crc && pages.is_in_memory() &&
        *header.crc !=
            libdeflate_crc32(0, pages.view(body, header.stored_bytes).data(), at - body)) {
      throw ParquetDamage("a page fails its checksum");
    }
    found.emplace_back(header, body);
  }
  return found;
}

void check_size_of_pages(std::uint64_t bytes, const PageFormat& format) {
  if (bytes <= format.most_bytes) return;
  throw ParquetDamage(
      text("the pages take ", mebibytes(bytes), "; the limit is ", mebibytes(format.most_bytes)));
}

}  // namespace

PageValues find_page_values(PageBytes& pages, const PageFormat& format) {
  check_size_of_pages(pages.size(), format);
  const auto headers = page_headers_of(pages);
  PageValues values;
  PlaceFinder finder(format);
  if (format.codec == ParquetCodec::none) {
    for (const auto& [header, body] : headers)
      finder.add(header, {pages, body, header.stored_bytes});
  } else {
    for (const auto& page : headers) values.unpacked_size += page.first.unpacked_bytes;
    check_size_of_pages(values.unpacked_size, format);
    values.unpacked.reset(new char[values.unpacked_size]);
    PageBytes unpacked({values.unpacked.get(), values.unpacked_size});
    std::uint64_t at = 0;
    for (const auto& [header, body] : headers) {
      const std::string_view stored = pages.view(body, header.stored_bytes);
      const std::span into(values.unpacked.get() + at, header.unpacked_bytes);
      const std::size_t levels = header.repetition_bytes + header.definition_bytes;
      unpack_page(ParquetCodec::none, stored.substr(0, levels), into.first(levels));
      unpack_page(header.is_compressed ? format.codec : ParquetCodec::none, stored.substr(levels),
                  into.subspan(levels));
      finder.add(header, {unpacked, at, into.size()});
      at += into.size();
    }
  }
  values.places = finder.finish();
  return values;
}

}  // namespace pinfeed::detail
