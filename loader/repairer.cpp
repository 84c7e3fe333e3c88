#include "loader/repairer.h"

#include "render/host/compose.h"

namespace pinfeed::detail {

const std::vector<FullPlan>& Repairer::decode(Job& job, std::size_t sample) {
  Record& record = job.records[sample];
  const Sample& read = reader_.read(record);
  const EncodedImage image(read.bytes, recipe_.decoding, read.raw);
  // A plan depends on the image's size alone, so only a replacement may need another.
  if (image.size() != record.planned.image) {
    PlannedSample planned;
    job.plan(recipe_, sample, image.size(), planned);
    if (!std::ranges::equal(planned.views, record.planned.views, {}, &FullPlan::size,
                            &FullPlan::size)) {
      throw SampleError("it does not have the size of its batch");
    }
    record.planned = std::move(planned);
  }
  renderer_.decode(image, record.planned.views, recipe_.options.color == Color::gray);
  return record.planned.views;
}

void Repairer::redo(Job& job, std::size_t sample,
                    const std::function<void(std::size_t, std::span<const std::byte>)>& take) {
  const Finally done([&] { renderer_.end_sample(); });
  const std::size_t before = job.span.before(sample);
  ImageBuffer buffer;
  ImageView other;
  if (const std::optional<std::size_t> view = recipe_.mixed_view) {
    reader_.with_replacement(job, before, [&] {
      const FullPlan& plan = decode(job, before)[*view];
      other = renderer_.render(plan.steps, buffer.reshape(plan.size()));
    });
  }
  reader_.with_replacement(job, sample, [&] {
    const std::vector<FullPlan>& plans = decode(job, sample);
    for (std::size_t view = 0; view < plans.size(); ++view) {
      const OutputFormat& format = recipe_.formats[view];
      const FullPlan& plan = plans[view];
      std::vector<std::byte> row(format.sample_bytes(plan.size()));
      compose(format, {renderer_.render(plan.steps), plan.finish},
              {other, job.records[before].planned.views[view].finish}, row.data());
      take(view, row);
    }
  });
}

}  // namespace pinfeed::detail
