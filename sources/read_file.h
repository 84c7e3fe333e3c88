#pragma once

#include <string>

#include "pinfeed/sample.h"

namespace pinfeed::detail {

/// Reads a whole file into sample.bytes. A file that is gone, forbidden or over 1 GiB is a
/// SampleError. Any other failure is the storage's: it is retried, and then a SourceError.
void read_file(const std::string& path, Sample& sample);

}  // namespace pinfeed::detail
