#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "augment/renderer.h"
#include "augment/view_packer.h"
#include "loader/backlog.h"
#include "loader/job.h"
#include "loader/recipe.h"

namespace pinfeed::detail {

/// Takes one sample from its source to its place in a batch. It holds one thread's working memory.
class Worker {
 public:
  Worker(const Recipe& recipe, BufferPool& host_pool);

  /// A failure goes into the sample's record.
  void write(Job& job, std::size_t sample, const Backlog& backlog) noexcept;
  /// Reads a sample again, decodes it on the host, and gives each view to `take`.
  void redo(Cursor at, const std::function<void(std::size_t view, ImageView)>& take);

 private:
  template <class Body>
  void naming_errors(std::size_t index, const Body& body) const;
  void read(Record& record);
  void plan(Size image, Cursor at, Record& record);
  /// Returns why the host must decode the sample, or nothing if its scan is now in the slot.
  std::string_view try_scan(Job& job, std::size_t sample, const EncodedImage& image,
                            const Backlog& backlog);
  void write_pixels(Job& job, std::size_t sample);
  void write_finished(Job& job, std::size_t sample, std::size_t view);

  const Recipe& recipe_;
  BufferPool& host_pool_;
  Sample sample_;
  std::vector<Plan> plans_;  // for each view
  Renderer renderer_;
  ScanPacker scan_packer_;
  std::vector<ViewPacker> view_packers_;
};

}  // namespace pinfeed::detail
