// Ways to answer Source::sample_stamp.
#pragma once

#include <cstdint>
#include <string>

#include "pinfeed/source.h"

namespace pinfeed::detail {

/// For a sample in a file. It is 0 if there is no such file.
std::uint64_t file_stamp(const std::string& path);

/// For a sample in memory: a hash of all that `read` gives.
std::uint64_t content_stamp(const Source& source, std::size_t index);

/// For a sample that may have changed unseen: a stamp that equals no other.
std::uint64_t unknown_stamp();

}  // namespace pinfeed::detail
