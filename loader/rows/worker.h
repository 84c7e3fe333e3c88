#pragma once

#include "loader/pipeline/job.h"
#include "loader/rows/reader.h"
#include "loader/rows/ring_level.h"
#include "loader/targets/target_maker.h"

namespace pinfeed::detail {

/// Takes one sample that has been read to its row of a batch. It holds one thread's working memory.
class Worker {
 public:
  explicit Worker(const Recipe& recipe) : recipe_(recipe), targets_(recipe) {}

  /// After a SampleError it can be called again for the same row, with another sample.
  void write(Job& job, std::size_t row, const Fetched& read, const RingLevel& ring_level);

 private:
  void write_image(Job& job, std::size_t row, const Fetched& read, const RingLevel& ring_level);
  /// Under Color::raw, where the views are TargetMaker's too.
  void write_raw(Job& job, std::size_t row, const Sample& sample);
  /// Plans the sample, and makes its targets. A bad one throws before anything of the row is
  /// written.
  void prepare(Job& job, std::size_t row, Size image, const Sample& sample);
  /// For a row that has the claim to its sample.
  WrittenRow write_and_keep(OpenBatch& batch, const RowInput& input, Claim& claim);

  const Recipe& recipe_;
  Renderer renderer_;
  TargetMaker targets_;
};

}  // namespace pinfeed::detail
