#pragma once

#include "loader/job.h"
#include "loader/ring_level.h"

namespace pinfeed::detail {

/// Takes one sample that has been read to its row of a batch. It holds one thread's working memory.
class Worker {
 public:
  explicit Worker(const Recipe& recipe) : recipe_(recipe) {}

  /// After a SampleError it can be called again for the same row, with another sample.
  void write(Job& job, std::size_t row, const Sample& read, const RingLevel& ring_level);

 private:
  const Recipe& recipe_;
  Renderer renderer_;
};

}  // namespace pinfeed::detail
