#pragma once

#include "core/host_prelude.h"
#include "decoders/jpeg/header.h"
#include "decoders/work_list.h"

namespace pinfeed::detail {

namespace kernel {
#include "decoders/jpeg/device/layout.h"
}

/// Fills in what a JPEG's header says about decoding `region` of the stored image: the components,
/// their windows and their quantisers. Returns false for a kind of JPEG that is left to
/// libjpeg-turbo, and for any header that it might refuse or read in its own way. `image` starts
/// zeroed.
bool describe_frame(const JpegHeader& header, Rect region, kernel::ScanImage& image);
/// The same, and the Huffman tables, for a baseline JPEG of one scan. False for any other.
bool describe_scan(const JpegHeader& header, Rect region, kernel::ScanImage& image);
/// `table` is 16 counts and then the symbols. False if it is missing or malformed.
bool describe_code(Bytes table, bool is_ac, kernel::HuffmanCode& code);

/// The planes of an image of this stored size, which lie at each component's `plane` in `buffer`.
/// Their rows are padded to whole groups of `group_blocks` blocks.
kernel::DeviceImage planes_of(const kernel::ScanImage& image, Size size, unsigned buffer,
                              unsigned group_blocks);

}  // namespace pinfeed::detail
