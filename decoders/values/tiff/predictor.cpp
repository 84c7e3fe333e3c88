#include "decoders/values/tiff/predictor.h"

#include <algorithm>
#include <cstring>

namespace pinfeed::detail {
namespace {

/// `in` may be `out`.
template <class Word>
void add_left_words(const std::uint8_t* in, std::size_t bands, std::size_t count,
                    std::uint8_t* out) {
  for (std::size_t band = 0; band < bands; ++band) {
    Word sum = 0;
    for (std::size_t i = band; i < count; i += bands) {
      Word difference = 0;
      std::memcpy(&difference, in + i * sizeof(Word), sizeof(Word));
      sum += difference;
      std::memcpy(out + i * sizeof(Word), &sum, sizeof(Word));
    }
  }
}

}  // namespace

void undo_tiff_predictor(TiffPredictor predictor, std::span<std::uint8_t> row, NumberType type,
                         std::size_t bands, std::size_t count, std::uint8_t* out) {
  const std::size_t width = type.bytes;
  if (predictor == TiffPredictor::floats) {
    add_left_words<std::uint8_t>(row.data(), bands, row.size(), row.data());
    for (std::size_t byte = 0; byte < width; ++byte) {
      const std::uint8_t* in = &row[(width - 1 - byte) * (row.size() / width)];
      for (std::size_t i = 0; i < count; ++i) out[i * width + byte] = in[i];
    }
    return;
  }
  for (std::size_t i = 0; type.big_endian && i < count; ++i) {
    std::ranges::reverse(row.subspan(i * width, width));
  }
  if (width == 1) add_left_words<std::uint8_t>(row.data(), bands, count, out);
  if (width == 2) add_left_words<std::uint16_t>(row.data(), bands, count, out);
  if (width == 4) add_left_words<std::uint32_t>(row.data(), bands, count, out);
  if (width == 8) add_left_words<std::uint64_t>(row.data(), bands, count, out);
}

}  // namespace pinfeed::detail
