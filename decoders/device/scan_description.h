#pragma once

#include "decoders/device/work_list.h"
#include "decoders/jpeg_header.h"

namespace pinfeed::detail {

/// Fills in what a JPEG's header says about decoding `region` of the stored image: the components,
/// their windows and their tables. Returns false for a kind of JPEG that the device does not
/// decode, and for any header that libjpeg-turbo might refuse or read in its own way.
bool describe_scan(const JpegHeader& header, Rect region, kernel::ScanImage& image);

}  // namespace pinfeed::detail
