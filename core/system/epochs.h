#pragma once

#include <atomic>
#include <cstdint>

namespace pinfeed::detail {

/// How many epochs the loaders of this process have begun. A source that keeps a file open checks,
/// whenever this has moved, that the file's name still leads to it.
inline std::atomic<std::uint64_t> epochs_begun = 0;

}  // namespace pinfeed::detail
