#pragma once

#include <string>

#include "decoders/jpeg/header.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// Decodes `region` of the stored image with libjpeg-turbo, to the same pixels as a whole decode.
/// The view points into `buffer`. Throws SampleError.
ImageView decode_jpeg(Bytes file, const JpegHeader& header, Rect region, ImageBuffer& buffer);

/// For a file with no end marker: whether it holds all the bits of every block. Zeros at its end do
/// not count, because an unfinished download can end in them, and they decode as blocks.
bool has_every_block(Bytes file);

/// A Huffman table of T.81's annex K, as 16 counts and then the symbols.
Bytes standard_code(bool is_ac, bool for_chroma);

/// libjpeg-turbo's version, from the headers that the library was built with.
std::string libjpeg_version();

}  // namespace pinfeed::detail
