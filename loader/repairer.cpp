#include "loader/repairer.h"

#include "render/host/compose.h"

namespace pinfeed::detail {

void Repairer::decode(Job& job, std::size_t sample) {
  const Sample& read = reader_.read(job.records[sample]);
  const EncodedImage image(read.bytes, recipe_.decoding, read.raw);
  const std::vector<Size> batch_sizes = job.records[sample].sizes;
  job.plan(recipe_, sample, image.size(), plans_);
  if (std::exchange(job.records[sample].sizes, batch_sizes) != batch_sizes) {
    throw SampleError("it does not have the size of its batch");
  }
  renderer_.decode(image, plans_, recipe_.options.color == Color::gray);
}

void Repairer::redo(Job& job, std::size_t sample,
                    const std::function<void(std::size_t, std::span<const std::byte>)>& take) {
  const Finally done([&] { renderer_.end_sample(); });
  const std::size_t before = job.span.before(sample);
  ImageBuffer buffer;
  ImageView other;
  if (const std::optional<std::size_t> view = recipe_.mixed_view) {
    reader_.with_replacement(job, before, [&] {
      decode(job, before);
      other = renderer_.render(plans_[*view].steps, buffer.reshape(plans_[*view].size()));
    });
  }
  reader_.with_replacement(job, sample, [&] {
    decode(job, sample);
    for (std::size_t view = 0; view < plans_.size(); ++view) {
      const OutputFormat& format = recipe_.formats[view];
      const FullPlan& plan = plans_[view];
      std::vector<std::byte> row(format.sample_bytes(plan.size()));
      compose(format, {renderer_.render(plan.steps), plan.finish},
              {other, job.records[before].finish}, row.data());
      take(view, row);
    }
  });
}

}  // namespace pinfeed::detail
