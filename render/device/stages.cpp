#include "render/device/stages.h"

#include <algorithm>

namespace pinfeed::detail {
namespace {

Stage write_stage(std::span<const PackedView> wave, std::size_t k, ListWriter& writer) {
  const auto list = [&](const auto& groups_of) {
    for (const PackedView& row : wave) {
      if (k >= row.passes.size()) continue;
      const PackedPass& pass = row.passes[k];
      for (std::size_t part = 0; part < groups_of(pass); ++part) writer.add(pass.offset, part);
    }
    return writer.take();
  };
  return {list([](const PackedPass& pass) { return pass.resizes ? pass.groups : 0; }),
          list([](const PackedPass& pass) { return pass.histograms; }),
          list([](const PackedPass& pass) { return std::min<std::size_t>(pass.histograms, 1); }),
          list([](const PackedPass& pass) { return pass.resizes ? 0 : pass.groups; })};
}

}  // namespace

std::vector<Stage> write_stages(std::span<const PackedView> rows, std::size_t work_bytes,
                                std::span<std::byte> slot, ListWriter& writer) {
  std::vector<Stage> stages;
  while (!rows.empty()) {
    std::size_t count = 0;
    std::size_t longest = 0;
    // No row needs more than the whole area, so a wave is never empty.
    for (std::size_t used = 0; count < rows.size() && used + rows[count].work_bytes <= work_bytes;
         used += rows[count++].work_bytes) {
      longest = std::max(longest, rows[count].passes.size());
      if (rows[count].work_bytes == 0) continue;
      for (const PackedPass& pass : rows[count].passes) {
        reinterpret_cast<kernel::Pass*>(&slot[pass.offset])->work = used;
      }
    }
    for (std::size_t k = 0; k < longest; ++k) {
      stages.push_back(write_stage(rows.first(count), k, writer));
    }
    rows = rows.subspan(count);
  }
  return stages;
}

}  // namespace pinfeed::detail
