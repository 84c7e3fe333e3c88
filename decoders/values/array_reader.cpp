// Arrays that are read where they lie: a source's raw pixels, and NumPy's .npy files.
#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.h"
#include "decoders/raw.h"
#include "decoders/values/reader.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

constexpr std::string_view kNpySignature = "\x93NUMPY";

class ArrayValueReader final : public ValueReader {
 public:
  ArrayValueReader(const ValueGrid& grid, bool is_mask) : grid_(grid) {
    header_ = {grid.size, 1, {grid.bands, grid.type, is_mask}};
  }

  ValueGrid read(Rect region, ValueUse /*use*/, ValueScratch& /*scratch*/) const override {
    return grid_.crop(region);
  }

 private:
  ValueGrid grid_;
};

/// Takes the header from the start of `file`. It is the text of a Python dict.
std::string_view take_npy_header(Bytes& file) {
  constexpr const char* kCut = "the .npy file is truncated within its header";
  constexpr std::size_t kLengthAt = 8;
  if (file.size() < kLengthAt + 4) throw SampleError(kCut);
  const int version = file[kNpySignature.size()];
  if (version < 1 || version > 3) {
    throw SampleError(text("the .npy file has version ", version, ", and only 1 to 3 are read"));
  }
  const std::size_t start = kLengthAt + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = start; at > kLengthAt; --at) length = length << 8 | file[at - 1];
  if (length > file.size() - start) throw SampleError(kCut);
  const std::string_view header = as_chars(file.subspan(start, length));
  file = file.subspan(start + length);
  return header;
}

std::string_view skip_npy_chars(std::string_view chars, std::string_view skipped) {
  return chars.substr(std::min(chars.find_first_not_of(skipped), chars.size()));
}

/// The header from the start of a key's value on.
std::string_view npy_entry(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) {
    throw SampleError(text("the .npy file is damaged: its header lacks '", key, "'"));
  }
  return skip_npy_chars(header.substr(at + key.size()), "'\": ");
}

NumberType npy_number_type(std::string_view entry) {
  const std::string_view name = entry.substr(0, entry.find_first_of("'\""));
  const std::string_view code = skip_npy_chars(name, "<>|=");
  if (code == "b1") return {};
  constexpr std::array<std::string_view, 11> kCodes{"u1", "u2", "u4", "u8", "i1", "i2",
                                                    "i4", "i8", "f2", "f4", "f8"};
  if (std::ranges::find(kCodes, code) != kCodes.end()) {
    return {static_cast<NumberType::Kind>(code[0]), code[1] - '0', name[0] == '>'};
  }
  std::string found = text("values of type '", name.substr(0, 16), "'");
  if (code.starts_with('O')) found = "Python objects";
  if (code.starts_with('[')) found = "records";
  throw SampleError(text("the .npy file holds ", found,
                         "; save an array of bools, integers or floats of at most 64 bits"));
}

/// Returns the height, the width and the number of bands.
std::array<int, 3> npy_shape(std::string_view entry) {
  const std::string_view tuple = entry.substr(0, entry.find(')') + 1);
  std::array<int, 3> sides{0, 0, 1};
  std::string_view rest = skip_npy_chars(tuple, "( ");
  for (int& side : sides) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), side);
    if (error != std::errc()) break;
    rest = skip_npy_chars(rest.substr(end - rest.data()), "L, ");  // Python 2 wrote 5L
  }
  if (rest != ")" || std::ranges::min(sides) < 1) {
    throw SampleError(text("the .npy file has the shape '", tuple.substr(0, 60),
                           "'; save (height, width) or (height, width, bands), with no side of 0"));
  }
  return sides;
}

}  // namespace

bool is_npy(Bytes file) { return as_chars(file).starts_with(kNpySignature); }

OpenedValues open_npy_values(Bytes file) {
  const std::string_view header = take_npy_header(file);
  const NumberType type = npy_number_type(npy_entry(header, "descr"));
  const auto [height, width, bands] = npy_shape(npy_entry(header, "shape"));
  const Size size(height, width);
  if (file.size() / type.bytes / bands < size.area()) {
    throw SampleError(text("the .npy file is truncated: ", file.size(), " bytes are too few for ",
                           bands, " band(s) ", describe(size)));
  }
  ValueGrid grid = ValueGrid::dense(file.data(), size, bands, type);
  const std::string_view by_columns = npy_entry(header, "fortran_order");
  if (by_columns.starts_with("True")) {
    grid.down = type.bytes;
    grid.across = grid.down * height;
    grid.band_step = grid.across * width;
  } else if (!by_columns.starts_with("False")) {
    throw SampleError("the .npy file is damaged: its 'fortran_order' is neither True nor False");
  }
  return std::make_shared<ArrayValueReader>(grid, bands == 1);
}

OpenedValues open_raw_values(Bytes pixels, RawImage raw) {
  check_raw(pixels, raw);
  return std::make_shared<ArrayValueReader>(ValueGrid::dense(pixels.data(), raw.size, raw.channels),
                                            raw.channels <= 2);
}

}  // namespace pinfeed::detail
