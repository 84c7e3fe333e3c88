#pragma once

#include <string_view>
#include <vector>

#include "loader/job.h"
#include "loader/recipe.h"
#include "loader/ring_level.h"
#include "render/device/program_packer.h"
#include "render/device/view_packer.h"
#include "render/host/renderer.h"

namespace pinfeed::detail {

/// Takes one sample that has been read to its place in a batch. It holds one thread's working
/// memory.
class Worker {
 public:
  Worker(const Recipe& recipe, BufferPool& host_pool);

  /// After a SampleError it can be called again for the same place, with another sample.
  void write(Job& job, std::size_t sample, const Sample& read, const RingLevel& ring_level);

 private:
  /// Returns why the host must decode the sample, or nothing if its scan is now in the slot.
  std::string_view try_scan(Job& job, std::size_t sample, const EncodedImage& image,
                            const RingLevel& ring_level);
  void write_pixels(Job& job, std::size_t sample);
  void write_finished(Job& job, std::size_t sample, std::size_t view);
  void mix_on_host(Job& job, std::size_t sample, std::size_t view) const;
  void write_programs(Job& job, std::size_t sample, std::size_t offset) const;
  /// Null if the batch has another size. check_records() reports that, the same way every time.
  Job::HostView* host_view(Job& job, std::size_t view) const;

  const Recipe& recipe_;
  BufferPool& host_pool_;
  std::vector<FullPlan> plans_;  // for each view
  Renderer renderer_;
  ScanPacker scan_packer_;
  std::vector<ViewPacker> view_packers_;
  std::vector<ProgramPacker> programs_;  // for each view, if it is finished on the device
};

}  // namespace pinfeed::detail
