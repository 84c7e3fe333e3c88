#include "loader/worker.h"

#include "core/arithmetic.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

Worker::Worker(const Recipe& recipe, BufferPool& host_pool)
    : recipe_(recipe), host_pool_(host_pool), plans_(recipe.views.size()) {}

template <class Body>
void Worker::naming_errors(std::size_t index, const Body& body) const {
  try {
    body();
  } catch (const SampleError& error) {
    throw SampleError(static_cast<std::int64_t>(index), recipe_.source->name(index),
                      error.reason());
  }
}

void Worker::write(Job& job, std::size_t sample, const Backlog& backlog) noexcept {
  Record& record = job.records[sample];
  const Cursor at{job.span.first.epoch, job.span.first.position + sample};
  record.index = recipe_.order.index_at(at.epoch, at.position);
  try {
    naming_errors(record.index, [&] {
      Stopwatch watch;
      read(record);
      record.read_s = watch.lap();

      const EncodedImage image(sample_.bytes, recipe_.decoding);
      plan(image.size(), at, record);
      record.host_reason = try_scan(job, sample, image, backlog);
      if (!record.scan) renderer_.decode(image, plans_, recipe_.options.color == Color::gray);
      record.decode_s = watch.lap();
      if (record.scan) return;

      if (recipe_.finishes_on_device) {
        write_pixels(job, sample);
      } else {
        for (std::size_t view = 0; view < plans_.size(); ++view) write_finished(job, sample, view);
      }
      record.augment_s = watch.lap();
    });
  } catch (...) {
    record.error = std::current_exception();
  }
}

void Worker::redo(Cursor at, const std::function<void(std::size_t, ImageView)>& take) {
  Record record;
  record.index = recipe_.order.index_at(at.epoch, at.position);
  naming_errors(record.index, [&] {
    read(record);
    const EncodedImage image(sample_.bytes, recipe_.decoding);
    plan(image.size(), at, record);
    renderer_.decode(image, plans_, recipe_.options.color == Color::gray);
    for (std::size_t view = 0; view < plans_.size(); ++view)
      take(view, renderer_.render(plans_[view]));
  });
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

std::string_view Worker::try_scan(Job& job, std::size_t sample, const EncodedImage& image,
                                  const Backlog& backlog) {
  if (!recipe_.sends_scans()) return recipe_.host_only;
  if (recipe_.options.decode == Decode::automatic && backlog.leaves_time_for(image.size())) {
    return "keeping_up";
  }
  view_packers_.clear();
  for (const Plan& plan : plans_) {
    std::optional<ViewPacker> packer = ViewPacker::make(plan, image.orientation(), image.size());
    if (!packer) return "transforms";
    view_packers_.push_back(std::move(*packer));
  }
  Rect region = view_packers_.front().footprint();
  for (const ViewPacker& packer : view_packers_) region = unite(region, packer.footprint());
  const std::optional<Room> scan_room = scan_packer_.measure(image.bytes(), image.header(), region);
  if (!scan_room) return "format";

  Room room = *scan_room;
  for (const ViewPacker& packer : view_packers_) {
    room.slot_bytes += packer.room().slot_bytes;
    room.assignments += packer.room().assignments;
  }
  const std::optional<Place> place = job.arena.place_scan(room);
  if (!place) return "no_room";

  Record& record = job.records[sample];
  record.scan = scan_packer_.pack(job.lease.bytes(), *place, sample);
  if (!record.scan) return "format";
  std::size_t offset = place->slot + scan_room->slot_bytes;
  for (const ViewPacker& packer : view_packers_) {
    record.views.push_back(packer.pack(job.lease.bytes(), offset, place->slot));
    offset += packer.room().slot_bytes;
  }
  job.arena.scan_written();
  return {};
}

void Worker::write_pixels(Job& job, std::size_t sample) {
  std::size_t offset = job.arena.place_pixels();
  for (const Plan& plan : plans_) {
    const Size size = plan.size();
    renderer_.render(plan,
                     {reinterpret_cast<Pixel*>(&job.lease.bytes()[offset]), size, size.width});
    job.records[sample].views.push_back({offset});
    offset += Budget::pixel_bytes(size);
  }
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
