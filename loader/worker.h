#pragma once

#include <vector>

#include "augment/renderer.h"
#include "loader/job.h"
#include "loader/recipe.h"
#include "loader/slot_layout.h"

namespace pinfeed::detail {

/// Takes one sample from its source to its place in a batch. It holds one thread's working memory.
class Worker {
 public:
  Worker(const Recipe& recipe, const SlotLayout& layout, BufferPool& host_pool);

  /// A failure goes into the sample's record.
  void write(Job& job, std::size_t sample) noexcept;

 private:
  void read(Record& record);
  void plan(Size image, Cursor at, Record& record);
  void write_pixels(Job& job, std::size_t sample, std::size_t view);
  void write_finished(Job& job, std::size_t sample, std::size_t view);

  const Recipe& recipe_;
  const SlotLayout& layout_;
  BufferPool& host_pool_;
  Sample sample_;
  std::vector<Plan> plans_;  // for each view
  Renderer renderer_;
};

}  // namespace pinfeed::detail
