#include "loader/worker.h"

#include "core/stopwatch.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

Worker::Worker(const Recipe& recipe, const SlotLayout& layout, BufferPool& host_pool)
    : recipe_(recipe), layout_(layout), host_pool_(host_pool), plans_(recipe.views.size()) {}

void Worker::write(Job& job, std::size_t sample) noexcept {
  Record& record = job.records[sample];
  const Cursor at{job.span.first.epoch, job.span.first.position + sample};
  record.index = recipe_.order.index_at(at.epoch, at.position);
  try {
    try {
      Stopwatch watch;
      read(record);
      record.read_s = watch.lap();

      const EncodedImage image(sample_.bytes, recipe_.decoding);
      plan(image.size(), at, record);
      renderer_.decode(image, plans_, recipe_.options.color == Color::gray);
      record.decode_s = watch.lap();

      for (std::size_t view = 0; view < plans_.size(); ++view) {
        recipe_.finishes_on_device ? write_pixels(job, sample, view)
                                   : write_finished(job, sample, view);
      }
      record.augment_s = watch.lap();
    } catch (const SampleError& error) {
      throw SampleError(static_cast<std::int64_t>(record.index), recipe_.source->name(record.index),
                        error.reason());
    }
  } catch (...) {
    record.error = std::current_exception();
  }
}

void Worker::read(Record& record) {
  sample_.bytes = {};
  sample_.columns.clear();
  recipe_.source->read(record.index, sample_);
  for (const std::string& name : recipe_.columns) {
    const auto found = sample_.columns.find(name);
    if (found == sample_.columns.end()) throw SampleError(text("it has no '", name, "'"));
    record.columns.push_back(found->second);
  }
}

void Worker::plan(Size image, Cursor at, Record& record) {
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    const View& view = recipe_.views[i];
    view.plan(plans_[i], image, recipe_.options.seed, at.epoch, at.position);
    const Size size = record.sizes.emplace_back(plans_[i].size());
    if (view.outline.size && *view.outline.size != size) {
      throw std::logic_error(text("an operator of view '", view.name, "' outlined a size ",
                                  describe(*view.outline.size), " but planned ", describe(size)));
    }
  }
  record.crop = plans_.front().region();
}

void Worker::write_pixels(Job& job, std::size_t sample, std::size_t view) {
  std::byte* slot = job.lease.bytes().data();
  const std::size_t offset = layout_.pixels(sample, view);
  const Size size = plans_[view].size();
  renderer_.render(plans_[view], {reinterpret_cast<Pixel*>(slot + offset), size, size.width});
  reinterpret_cast<std::uint32_t*>(slot + layout_.places(view))[sample] = offset / sizeof(Pixel);
}

void Worker::write_finished(Job& job, std::size_t sample, std::size_t view) {
  const OutputFormat& format = recipe_.formats[view];
  const ImageView image = renderer_.render(plans_[view]);
  std::byte* batch = nullptr;
  {
    const std::lock_guard lock(job.mutex);
    std::optional<Job::HostView>& made = job.host_views[view];
    if (!made) made = {image.size, Tensor(host_pool_, format.spec(job.span.size, image.size))};
    if (made->size != image.size) return;  // check_records() reports it, the same way every time
    batch = made->tensor.host(Access::write).data();
  }
  format.write(image, batch + sample * format.sample_bytes(image.size));
}

}  // namespace pinfeed::detail
