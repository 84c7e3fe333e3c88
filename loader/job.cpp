#include "loader/job.h"

#include <algorithm>

namespace pinfeed::detail {

void Job::plan(const Recipe& recipe, std::size_t sample, Size image, std::span<FullPlan> plans) {
  const DrawKey key{span.order->seed, span.order->epoch, span.position(sample), span.position(0)};
  Record& record = records[sample];
  record.sizes.resize(plans.size());
  for (std::size_t i = 0; i < plans.size(); ++i) {
    recipe.views[i].plan(plans[i], image, recipe.channels(), key);
    record.sizes[i] = plans[i].size();
  }
  record.crop = plans.front().region();
  if (recipe.mixed_view) record.finish = plans[*recipe.mixed_view].finish;
}

std::size_t Job::seal(const DeviceDecoder* decoder) noexcept try {
  if (std::ranges::any_of(records, [](const Record& record) { return bool(record.error); }))
    return 0;
  ListWriter writer(lease.bytes(), arena.end());
  if (decoder != nullptr) {
    std::vector<PackedScan> scans;
    for (const Record& record : records) {
      if (record.scan) scans.push_back(*record.scan);
    }
    decode_lists = decoder->write_lists(scans, writer);
  }
  for (std::size_t view = 0; view < view_lists.size(); ++view) {
    for (std::size_t sample = 0; sample < records.size(); ++sample) {
      const Record& record = records[sample];
      if (!record.scan && !record.views.empty()) writer.add(record.views[view].offset, sample);
    }
    view_lists[view].pixels = writer.take();
    for (const Record& record : records) {
      for (std::size_t tile = 0; record.scan && tile < record.views[view].tiles; ++tile) {
        writer.add(record.views[view].offset, tile);
      }
    }
    view_lists[view].tiles = writer.take();
    for (std::size_t sample = 0; sample < records.size(); ++sample) {
      const std::vector<PackedView>& views = records[sample].views;
      if (!views.empty() && views[view].program) writer.add(*views[view].program, sample);
    }
    view_lists[view].programs = writer.take();
  }
  return writer.end();
} catch (...) {
  records.front().error = std::current_exception();
  return 0;
}

}  // namespace pinfeed::detail
