#include "decoders/values/tiff/page.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

[[noreturn]] void refuse_tiff_stack() {
  throw SampleError(
      "the TIFF has several full-size pages, which may be bands, slices or frames; save one page "
      "that has all the bands (in tifffile, with planarconfig='contig' for HWC or 'separate' for "
      "CHW), or a .npy");
}

bool is_overview_or_mask(const TiffDirectory& tags) {
  constexpr std::uint64_t kReduced = 1;
  constexpr std::uint64_t kTransparency = 4;
  return (tags.number(TiffTag::subfile_type, 0) & (kReduced | kTransparency)) != 0 ||
         tags.number(TiffTag::old_subfile_type, 1) == 2;
}

/// A stack can also lie behind one directory: as a volume, or as ImageJ saves a large one.
bool hides_a_stack(const TiffDirectory& tags) {
  const std::string_view note = as_chars(tags.numbers(TiffTag::description).bytes);
  const auto says = [&](std::string_view words) { return note.find(words) != note.npos; };
  return tags.number(TiffTag::slices, 1) > 1 ||
         (note.starts_with("ImageJ=") && says("\nimages=") && !says("\nimages=1\n")) ||
         (note.starts_with("{") && says("\"shape\"") && says("\"truncated\": true"));
}

TiffDirectory main_tiff_directory(Bytes file) {
  constexpr int kMostPages = 256;  // which also ends a chain that is a loop
  const auto area_of = [](const TiffDirectory& tags) {
    return tags.number(TiffTag::width, 0) * tags.number(TiffTag::height, 0);
  };
  TiffDirectory chosen = TiffDirectory::first_of(file);
  std::optional<TiffDirectory> page = chosen.next();
  for (int pages = 1; page; page = page->next()) {
    if (++pages > kMostPages) throw SampleError(text("the TIFF has over ", kMostPages, " pages"));
    if (is_overview_or_mask(*page)) continue;
    if (is_overview_or_mask(chosen)) {
      chosen = *page;
    } else if (area_of(*page) >= area_of(chosen)) {
      refuse_tiff_stack();
    }
  }
  if (hides_a_stack(chosen)) refuse_tiff_stack();
  return chosen;
}

/// Reads a tag whose number is an enum's value.
template <class Choice>
Choice tiff_choice(const TiffDirectory& tags, TiffTag tag, Choice otherwise) {
  const std::uint64_t value = tags.number(tag, static_cast<std::uint64_t>(otherwise));
  return static_cast<Choice>(std::min<std::uint64_t>(value, INT_MAX));
}

NumberType tiff_number_type(const TiffDirectory& tags, int depth) {
  for (const TiffTag tag : {TiffTag::depth, TiffTag::number_kind}) {
    const TiffNumbers each = tags.numbers(tag);
    for (std::size_t band = 1; band < each.size(); ++band) {
      if (each[band] != each[0])
        throw SampleError("the TIFF's bands differ in their type of number");
    }
  }
  using enum NumberType::Kind;
  const std::uint64_t format = tags.number(TiffTag::number_kind, 1);
  const bool is_unsigned = format == 1 || format == 4;  // 4 leaves it unsaid
  const int bytes = static_cast<int>(std::bit_ceil(divide_up<unsigned>(depth, 8)));
  if (depth <= 64 && is_unsigned) return {whole, bytes, tags.big_endian()};
  if (depth <= 64 && depth == 8 * bytes && (format == 2 || (format == 3 && bytes > 1))) {
    return {format == 2 ? signed_whole : real, bytes, tags.big_endian()};
  }
  throw SampleError(text("the TIFF's values have ", depth, " bits and sample format ", format,
                         "; save integers or floats of 8, 16, 32 or 64 bits"));
}

}  // namespace

int tiff_count(const TiffDirectory& tags, TiffTag tag, const char* name, int otherwise) {
  const std::uint64_t count = tags.number(tag, otherwise);
  if (count < 1 || count > INT_MAX) {
    throw SampleError(text("the TIFF is damaged: its ", name, " is ", count));
  }
  return static_cast<int>(count);
}

TiffPage::TiffPage(Bytes file)
    : tags(main_tiff_directory(file)),
      size{tiff_count(tags, TiffTag::height, "height"), tiff_count(tags, TiffTag::width, "width")},
      bands(tiff_count(tags, TiffTag::bands, "number of bands", 1)),
      depth(tiff_count(tags, TiffTag::depth, "depth", 1)),
      type(tiff_number_type(tags, depth)),
      colors(tiff_choice(tags, TiffTag::photometric, TiffColors::black_is_zero)),
      compression(tiff_choice(tags, TiffTag::compression, TiffCompression::none)),
      predictor(tiff_choice(tags, TiffTag::predictor, TiffPredictor::none)) {
  if (compression == TiffCompression::none) predictor = TiffPredictor::none;
}

std::string TiffPage::unread_feature() const {
  if (best_tiff_ratio(compression) == 0) return describe(compression);
  if (!std::has_single_bit<unsigned>(depth)) return text(depth, "-bit values");
  if (colors == TiffColors::ycbcr) return "YCbCr colours";
  if (tags.number(TiffTag::fill_order, 1) != 1) return "its bits in reverse order";
  const bool is_predicted = predictor == TiffPredictor::left || predictor == TiffPredictor::floats;
  if (predictor != TiffPredictor::none && !(is_predicted && depth >= 8)) {
    return text("predictor ", static_cast<int>(predictor), " on ", depth, "-bit values");
  }
  return {};
}

ValueHeader TiffPage::value_header() const {
  const std::uint64_t extra = tags.number(TiffTag::extra_bands, 0);
  const bool has_alpha = extra == 1 || extra == 2;
  const std::uint64_t orientation = tags.number(TiffTag::orientation, 1);
  return {
      size,
      orientation <= 8 ? static_cast<int>(orientation) : 1,
      {colors == TiffColors::palette ? 3 : bands, type, bands == 1 || (bands == 2 && has_alpha)}};
}

std::array<Pixel, 256> TiffPage::palette() const {
  if (depth > 8) {
    throw SampleError(
        text("the TIFF's palette has ", depth, "-bit indices, so it is read only as a mask"));
  }
  const TiffNumbers levels = tags.numbers(TiffTag::palette);  // all reds, then greens, then blues
  const std::size_t count = levels.size() / 3;
  if (count == 0) throw SampleError("the TIFF is damaged: its palette is missing");
  std::array<Pixel, 256> pixels{};
  for (std::size_t i = 0; i < std::min(count, pixels.size()); ++i) {
    for (std::size_t c = 0; c < 3; ++c) pixels[i] |= (levels[c * count + i] >> 8 & 255) << 8 * c;
  }
  return pixels;
}

}  // namespace pinfeed::detail
