#include "sources/parquet/codecs.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "sources/parquet/thrift.h"

namespace pinfeed::detail {
namespace {

/// A page may hold several gzip streams, one after another.
bool unpack_gzip_page(std::string_view packed, std::span<char> into) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  while (!packed.empty()) {
    std::size_t used = 0;
    std::size_t made = 0;
    if (libdeflate_gzip_decompress_ex(inflater.get(), packed.data(), packed.size(), into.data(),
                                      into.size(), &used, &made) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    packed.remove_prefix(used);
    into = into.subspan(made);
  }
  return into.empty();
}

bool try_to_unpack_page(ParquetCodec codec, std::string_view packed, std::span<char> into) {
  std::size_t made = into.size();
  switch (codec) {
    case ParquetCodec::none:
      if (packed.size() != into.size()) return false;
      std::ranges::copy(packed, into.begin());
      return true;
    case ParquetCodec::snappy:
      return snappy_uncompress(packed.data(), packed.size(), into.data(), &made) == SNAPPY_OK &&
             made == into.size();
    case ParquetCodec::gzip:
      return unpack_gzip_page(packed, into);
    case ParquetCodec::zstd:
      return ZSTD_decompress(into.data(), into.size(), packed.data(), packed.size()) == into.size();
  }
  return false;
}

}  // namespace

void unpack_page(ParquetCodec codec, std::string_view packed, std::span<char> into) {
  // A page of nothing but nulls has no values, and writers differ on how they compress none.
  if (into.empty() || try_to_unpack_page(codec, packed, into)) return;
  throw ParquetDamage("a page cannot be decompressed");
}

}  // namespace pinfeed::detail
