#pragma once

#include <functional>
#include <span>
#include <vector>

#include "loader/reader.h"
#include "render/host/renderer.h"

namespace pinfeed::detail {

/// Makes a sample again, all on the host, after the device has flagged it or the one that it is
/// mixed with. The two give the same bytes, so the host's can simply replace the device's.
class Repairer {
 public:
  Repairer(const Recipe& recipe, EarlyReads& early_reads)
      : recipe_(recipe), reader_(recipe, early_reads) {}

  /// Gives each view's row of the batch to `take`. If a sample proves bad, its record may come to
  /// hold a replacement.
  void redo(Job& job, std::size_t sample,
            const std::function<void(std::size_t view, std::span<const std::byte>)>& take);

 private:
  /// Reads and decodes it, and returns its plans.
  const std::vector<FullPlan>& decode(Job& job, std::size_t sample);

  const Recipe& recipe_;
  Reader reader_;
  Renderer renderer_;
};

}  // namespace pinfeed::detail
