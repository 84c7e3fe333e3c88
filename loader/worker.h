#pragma once

#include "loader/job.h"
#include "loader/reader.h"
#include "loader/ring_level.h"

namespace pinfeed::detail {

/// Takes one sample that has been read to its row of a batch. It holds one thread's working memory.
class Worker {
 public:
  explicit Worker(const Recipe& recipe) : recipe_(recipe) {}

  /// After a SampleError it can be called again for the same row, with another sample.
  void write(Job& job, std::size_t row, const Fetched& read, const RingLevel& ring_level);

 private:
  /// For a row that has the claim to its sample.
  WrittenRow write_and_keep(OpenBatch& batch, const RowInput& input, Claim& claim);

  const Recipe& recipe_;
  Renderer renderer_;
};

}  // namespace pinfeed::detail
