#pragma once

#include <string_view>
#include <vector>

#include "loader/stats/recent_steps.h"
#include "pinfeed/loader.h"

namespace pinfeed::detail {

/// Something that bounds the rate.
enum class Limit {
  readers,       ///< all threads, the added ones too, mostly wait in reads
  read_work,     ///< the decoder threads mostly compute in reads
  slow_reads,    ///< each slot is held by its slowest read
  decoders,      ///< the decoder threads
  slow_decodes,  ///< each slot is held by its slowest image
  repairs,       ///< the submit thread decodes what the device flagged
  bus,
  kernels,
  launches,  ///< the submit thread's own work for each batch
};

struct Load {
  Limit limit;
  /// The least time in which this alone could have served the batches.
  double seconds;
  /// As in LoaderStats::bottleneck.
  std::string_view kind;
};

/// Heaviest first.
std::vector<Load> loads_of(const StageTimes& times, const LoaderOptions& options);

/// If the consumer waits at all, it waits for the heaviest load.
std::string_view bottleneck_of(const Period& period, const LoaderOptions& options);

}  // namespace pinfeed::detail
