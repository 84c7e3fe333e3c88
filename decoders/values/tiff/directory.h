// The structure of a TIFF or BigTIFF: a chain of directories, each with the tags of one page.
#pragma once

#include <cstdint>
#include <optional>

#include "decoders/bytes.h"

namespace pinfeed::detail {

enum class TiffTag {
  subfile_type = 254,
  old_subfile_type = 255,
  width = 256,
  height = 257,
  depth = 258,
  compression = 259,
  photometric = 262,
  fill_order = 266,
  description = 270,
  strip_offsets = 273,
  orientation = 274,
  bands = 277,
  strip_height = 278,
  strip_sizes = 279,
  planar = 284,
  predictor = 317,
  palette = 320,
  tile_width = 322,
  tile_height = 323,
  tile_offsets = 324,
  tile_sizes = 325,
  extra_bands = 338,
  number_kind = 339,
  slices = 32997,
  no_data = 42113,
};

/// A tag's whole numbers, or the bytes of its text. They lie within the file.
struct TiffNumbers {
  Bytes bytes;
  std::size_t width = 1;
  bool big_endian = false;

  std::size_t size() const { return bytes.size() / width; }
  /// `index` is less than size().
  std::uint64_t operator[](std::size_t index) const;
};

/// The tags of one page. It borrows the file, and throws SampleError for any offset outside it.
class TiffDirectory {
 public:
  static TiffDirectory first_of(Bytes file);
  std::optional<TiffDirectory> next() const;

  bool big_endian() const { return file_[0] == 'M'; }
  Bytes bytes_at(std::uint64_t at, std::uint64_t count, std::size_t width = 1) const;
  /// Empty if the tag is absent, or holds other things than whole numbers or text.
  TiffNumbers numbers(TiffTag tag) const;
  std::uint64_t number(TiffTag tag, std::uint64_t otherwise) const;

 private:
  explicit TiffDirectory(Bytes file);
  void move_to(std::uint64_t at);
  std::uint64_t number_at(std::uint64_t at, std::size_t width) const;
  std::size_t entry_bytes() const { return 4 + 2 * word_; }

  Bytes file_;
  std::size_t word_ = 4;   // bytes in an offset
  std::size_t begin_ = 0;  // the offsets at which the entries begin and end
  std::size_t end_ = 0;
};

bool is_tiff(Bytes file);

}  // namespace pinfeed::detail
