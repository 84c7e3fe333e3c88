#include "decoders/inflater.h"

#include <libdeflate.h>

#include <new>

namespace pinfeed::detail {

Inflater::Inflater() : state_(libdeflate_alloc_decompressor(), &libdeflate_free_decompressor) {
  if (!state_) throw std::bad_alloc();
}

std::optional<std::size_t> Inflater::inflate(Bytes packed, std::span<std::uint8_t> out) {
  std::size_t written = 0;
  const libdeflate_result result = libdeflate_zlib_decompress(
      state_.get(), packed.data(), packed.size(), out.data(), out.size(), &written);
  if (result != LIBDEFLATE_SUCCESS) return {};
  return written;
}

}  // namespace pinfeed::detail
