#include "loader/batches/repairer.h"

#include "render/host/compose.h"

namespace pinfeed::detail {

RepairedRows Repairer::redo(Job& job, std::span<const std::size_t> flagged) {
  std::set<std::size_t> stale;
  const auto note_stale = [&](std::size_t row) {
    stale.insert({row, recipe_.mixed_view ? job.span.after(row) : row});
  };
  for (const std::size_t row : flagged) note_stale(row);
  if (locator_.needs_fetching_ahead()) fetch_missing(job, stale);

  RepairedRows repaired;
  while (!stale.empty()) {
    const std::size_t row = *stale.begin();
    const std::size_t before = job.span.before(row);
    const auto replacements = [&](std::size_t of) { return job.records[of].replaced.size(); };
    const std::size_t of_before = replacements(before);
    const std::size_t of_row = replacements(row);
    repaired[row] = redo_row(job, row);
    // Even a sample that was sound when the batch was written may have gone bad since.
    if (replacements(before) != of_before) note_stale(before);
    if (replacements(row) != of_row) note_stale(row);
    stale.erase(row);
  }
  return repaired;
}

// A row holds its own fetches, unless it came from the cache. A flagged sample is often bad, so its
// replacement is fetched too.
void Repairer::fetch_missing(Job& job, const std::set<std::size_t>& rows) const {
  const auto fetch_for = [&](Record& record, std::size_t index) {
    Wanted wanted = locator_.locate(index);
    const UsingFetches using_fetches(record.prefetched.fetches);
    for (const Request& request : wanted.requests) find_or_start(request);
    if (!wanted.part || record.prefetched.part) return;
    wanted.part->fetch_ahead();
    record.prefetched.part = std::move(wanted.part);
  };
  for (const std::size_t row : rows) {
    Record& record = job.records[row];
    Record& before = job.records[job.span.before(row)];
    fetch_for(record, record.index);
    if (recipe_.mixed_view) fetch_for(before, before.index);
    if (recipe_.options.on_error == OnError::raise) continue;
    fetch_for(record, job.span.order->stand_in(job.span.position(row), record.replaced.size() + 1));
  }
}

std::vector<MadePicture> Repairer::redo_row(Job& job, std::size_t row) {
  const Finally done([&] { renderer_.end_sample(); });
  const std::size_t before = job.span.before(row);
  ImageBuffer buffer;
  ImageView other;
  if (const std::optional<std::size_t> view = recipe_.mixed_view) {
    reader_.with_replacement(job, before, [&] {
      const FullPlan& plan = decode(job, before)[*view];
      other = renderer_.render(plan.steps, buffer.reshape(plan.size()));
    });
  }
  std::vector<MadePicture> views;
  reader_.with_replacement(job, row, [&] {
    const std::vector<FullPlan>& plans = decode(job, row);
    views.clear();
    for (std::size_t view = 0; view < plans.size(); ++view) {
      const OutputFormat& format = recipe_.formats[view];
      const FullPlan& plan = plans[view];
      views.emplace_back(format, plan.size());
      if (view == recipe_.mixed_view && other.size != plan.size())
        continue;  // the batch is refused
      compose(format, {renderer_.render(plan.steps), plan.finish},
              {other, job.records[before].planned.views[view].finish}, plan.size(),
              views[view].bytes.data());
    }
  });
  return views;
}

const std::vector<FullPlan>& Repairer::decode(Job& job, std::size_t row) {
  Record& record = job.records[row];
  const Sample& read = reader_.read(job, row).sample;
  const EncodedImage image(read.bytes, recipe_.decoding, read.raw);
  // A plan depends on the image's size and its boxes alone, so it can usually stay.
  if (image.size() != record.planned.image || recipe_.follows_landmarks) {
    PlannedSample planned;  // apart, so that a draw that throws leaves no half plan
    job.plan(recipe_, row, image.size(), read.objects, planned);
    record.planned = std::move(planned);
  }
  if (recipe_.makes_targets) record.targets = targets_.make(read, record.planned);
  renderer_.decode(image, record.planned.views, recipe_.options.color == Color::gray);
  return record.planned.views;
}

}  // namespace pinfeed::detail
