#pragma once

#include "core/host_prelude.h"
#include "decoders/jpeg/header.h"
#include "decoders/work_list.h"

namespace pinfeed::detail {

namespace kernel {
#include "decoders/jpeg/scan/seek_index.h"
// layout.h uses the types of seek_index.h, so it must come second.
#include "decoders/jpeg/device/layout.h"
}  // namespace kernel

/// Fills in what a JPEG's header says about decoding `region` of the stored image: the components,
/// their windows and their quantisers. Returns false for a kind of JPEG that is left to
/// libjpeg-turbo, and for any header that it might refuse or read in its own way. `image` starts
/// zeroed.
bool describe_frame(const JpegHeader& header, Rect region, kernel::ScanImage& image);
/// Like describe_frame, but also fills in the Huffman tables. Returns false for any JPEG but a
/// baseline one of one scan.
bool describe_scan(const JpegHeader& header, Rect region, kernel::ScanImage& image);
/// How a scan that describe_scan has described is cut into runs of at most `mcus` MCUs.
kernel::Runs runs_of(const kernel::ScanImage& image, unsigned mcus);

/// The runs for a new seek index, for a scan of about `bytes` bytes.
kernel::Runs choose_runs(const kernel::ScanImage& image, std::size_t bytes);

/// The room that the points of a seek index take, in whole granules.
std::size_t seek_point_bytes(const kernel::ScanImage& image, kernel::Runs runs);

/// Fills in `code` from `table`, which is 16 counts and then the symbols. Returns false if the
/// table is missing or malformed.
bool describe_code(Bytes table, bool is_ac, kernel::HuffmanCode& code);

/// The planes of an image of this stored size, which lie at each component's `plane` in `buffer`.
/// Their rows are padded to whole groups of `group_blocks` blocks.
kernel::DeviceImage planes_of(const kernel::ScanImage& image, Size size, unsigned buffer,
                              unsigned group_blocks);

}  // namespace pinfeed::detail
