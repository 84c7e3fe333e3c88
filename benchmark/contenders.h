#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "benchmark/dataset.h"
#include "benchmark/feed.h"
#include "benchmark/settings.h"
#include "pinfeed/device.h"

namespace pinfeed::bench {

/// pinfeed::Loader on one of recipe_names(), with a cache in this tier, or with none.
Contender loader_contender(const std::shared_ptr<const Dataset>& dataset, const Settings& settings,
                           const std::string& recipe, const std::string& tier = "");

/// What a row must say of a decoder that works alone, and takes `taken` of the dataset's files.
inline std::string bare_note(std::size_t taken, const Dataset& dataset) {
  std::string note = "decodes crops from memory, and does not resize or normalise";
  if (taken < dataset.files()) note += "; takes only " + std::to_string(taken) + " of the files";
  return note;
}

/// libjpeg-turbo decoding the crops of "basic" from memory, and nothing else. Reads every file now,
/// and keeps the JPEGs.
Contender libjpeg_contender(const Dataset& dataset, const Settings& settings);

/// Reading the files into the device's pinned memory, and nothing else.
Contender bare_read_contender(const Dataset& dataset, const Settings& settings);

/// nvJPEG's hardware engines decoding the same crops from memory, on host threads of its own. Empty
/// unless the device is a GPU. Only pinfeed-bench links it, and only where nvJPEG was found;
/// elsewhere its address is null.
[[gnu::weak]] std::optional<Contender> nvjpeg_contender(const Dataset& dataset,
                                                        const Settings& settings);

/// The items of the feeds below are bytes, and a batch is one slot of this size.
inline constexpr std::size_t kSlotBytes = std::size_t{64} << 20;

/// A CircularBuffer alone, on an OpenCL device.
Contender ring_contender(const Device& device, Transfer transfer, std::size_t depth);

/// Plain OpenCL writes from pinned memory, `depth` of them queued at a time.
Contender pinned_copy_contender(const Device& device, std::size_t depth);

}  // namespace pinfeed::bench
