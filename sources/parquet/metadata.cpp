// The ids of the fields are those in the format's definition, parquet.thrift.
#include "sources/parquet/metadata.h"

#include <algorithm>
#include <limits>

namespace pinfeed::detail {

PageHeader::PageHeader(std::string_view bytes) {
  ThriftReader in(bytes);
  const auto data_or_dictionary_field = [&](std::int64_t id) {
    if (id == 1) values = in.count();
    if (id == 2) encoding = Encoding{in.integer()};
    if (id == 3 && kind == Kind::data) level_encoding = Encoding{in.integer()};
  };
  const auto data_v2_field = [&](std::int64_t id) {
    if (id == 1) values = in.count();
    if (id == 4) encoding = Encoding{in.integer()};
    if (id == 5) definition_bytes = in.count();
    if (id == 6) repetition_bytes = in.count();
    if (id == 7) is_compressed = in.boolean();
  };
  in.fields([&](std::int64_t id) {
    if (id == 1) kind = Kind{in.integer()};
    if (id == 2) unpacked_bytes = in.count();
    if (id == 3) stored_bytes = in.count();
    if (id == 4) crc = static_cast<std::uint32_t>(in.integer());
    if (id == 5 || id == 7) in.fields(data_or_dictionary_field);
    if (id == 8) in.fields(data_v2_field);
  });
  header_bytes = bytes.size() - in.bytes_left();

  if (kind < Kind::data) throw ParquetDamage("a page has no header");
  if (std::max({stored_bytes, unpacked_bytes, values}) > std::numeric_limits<std::int32_t>::max() ||
      definition_bytes + repetition_bytes > std::min(stored_bytes, unpacked_bytes)) {
    throw ParquetDamage("a page's header has impossible sizes");
  }
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> page_index_ranges(std::string_view footer,
                                                                       std::size_t column) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  ThriftReader in(footer);
  const auto chunk_field = [&](std::int64_t id) {
    if (id == 4) ranges.back().first = in.count();
    if (id == 5) ranges.back().second = in.count();
  };
  const auto row_group_field = [&](std::int64_t id) {
    if (id != 1) return;
    std::size_t place = 0;
    in.elements([&] {
      if (place++ == column) in.fields(chunk_field);
    });
  };
  in.fields([&](std::int64_t id) {
    if (id != 4) return;
    in.elements([&] {
      ranges.emplace_back();
      in.fields(row_group_field);
    });
  });
  return ranges;
}

std::vector<ListedPage> listed_pages(std::string_view page_index) {
  std::vector<ListedPage> pages;
  ThriftReader in(page_index);
  const auto page_field = [&](std::int64_t id) {
    if (id == 1) pages.back().offset = in.count();
    if (id == 2) pages.back().size = in.count();
    if (id == 3) pages.back().first_row = in.count();
  };
  in.fields([&](std::int64_t id) {
    if (id != 1) return;
    in.elements([&] {
      pages.emplace_back();
      in.fields(page_field);
    });
  });
  return pages;
}

}  // namespace pinfeed::detail
