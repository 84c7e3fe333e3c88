#include "loader/worker.h"

#include "core/arithmetic.h"
#include "core/finally.h"
#include "core/stopwatch.h"
#include "core/warnings.h"
#include "render/host/compose.h"

namespace pinfeed::detail {
namespace {

ImageView levels_of(const Job::HostView& view, std::size_t sample) {
  auto* all = reinterpret_cast<Pixel*>(view.levels.value().host(Access::read_write).data());
  return {all + sample * view.size.area(), view.size, view.size.width};
}

std::byte* row_of(const Job::HostView& view, const OutputFormat& format, std::size_t sample) {
  return view.tensor.host(Access::write).data() + sample * format.sample_bytes(view.size);
}

}  // namespace

Worker::Worker(const Recipe& recipe, BufferPool& host_pool)
    : recipe_(recipe), host_pool_(host_pool), plans_(recipe.views.size()) {}

void Worker::write(Job& job, std::size_t sample, const Sample& read, const RingLevel& ring_level) {
  Stopwatch watch;
  Record& record = job.records[sample];
  const HeldWarnings held(record.warnings);  // this may be another thread than the sample's reader
  const Finally done([&] { renderer_.end_sample(); });
  record.decode_at = watch.lap_start();
  record.views.clear();
  const EncodedImage image(read.bytes, recipe_.decoding, read.raw);
  job.plan(recipe_, sample, image.size(), plans_);
  programs_.clear();
  if (recipe_.finishes_on_device || recipe_.sends_scans()) {
    for (std::size_t i = 0; i < plans_.size(); ++i)
      programs_.emplace_back(plans_[i], recipe_.views[i]);
  }
  record.host_reason = try_scan(job, sample, image, ring_level);
  if (!record.scan) renderer_.decode(image, plans_, recipe_.options.color == Color::gray);
  record.decode_s = watch.lap();
  if (record.scan) return;

  if (recipe_.finishes_on_device) {
    write_pixels(job, sample);
  } else {
    for (std::size_t view = 0; view < plans_.size(); ++view) write_finished(job, sample, view);
    if (recipe_.mixed_view) mix_on_host(job, sample, *recipe_.mixed_view);
  }
  record.augment_s = watch.lap();
}

std::string_view Worker::try_scan(Job& job, std::size_t sample, const EncodedImage& image,
                                  const RingLevel& ring_level) {
  if (!recipe_.sends_scans()) return recipe_.host_only;
  if (recipe_.options.decode == Decode::automatic && ring_level.leaves_time_for(image.size())) {
    return "keeping_up";
  }
  if (image.jpeg() == nullptr) return "format";
  if (job.records[sample].pixel_room) return "transforms";
  view_packers_.clear();
  for (const ProgramPacker& program : programs_) {
    std::optional<ViewPacker> packer =
        ViewPacker::make(program.steps_before(), image.orientation(), image.size());
    if (!packer) return "transforms";
    view_packers_.push_back(std::move(*packer));
  }
  Rect region = view_packers_.front().footprint();
  for (const ViewPacker& packer : view_packers_) region = unite(region, packer.footprint());
  const std::optional<Room> scan_room = scan_packer_.measure(image.bytes(), *image.jpeg(), region);
  if (!scan_room) return "format";

  Room room = *scan_room;
  for (const ViewPacker& packer : view_packers_) {
    room.slot_bytes += packer.room().slot_bytes;
    room.assignments += packer.room().assignments;
  }
  for (const ProgramPacker& program : programs_) room.slot_bytes += program.bytes();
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
  write_programs(job, sample, offset);
  job.arena.scan_written();
  return {};
}

void Worker::write_pixels(Job& job, std::size_t sample) {
  std::optional<std::size_t>& room = job.records[sample].pixel_room;
  if (!room) room = job.arena.place_pixels();
  std::size_t offset = *room;
  for (std::size_t view = 0; view < plans_.size(); ++view) {
    const Size size = plans_[view].size();
    renderer_.render(programs_[view].steps_before(),
                     {reinterpret_cast<Pixel*>(&job.lease.bytes()[offset]), size, size.width});
    job.records[sample].views.push_back({offset});
    offset += Budget::pixel_bytes(size);
  }
  write_programs(job, sample, offset);
}

void Worker::write_programs(Job& job, std::size_t sample, std::size_t offset) const {
  for (std::size_t view = 0; view < programs_.size(); ++view) {
    if (programs_[view].bytes() == 0) continue;
    programs_[view].pack(job.lease.bytes(), offset);
    job.records[sample].views[view].program = offset;
    offset += programs_[view].bytes();
  }
}

Job::HostView* Worker::host_view(Job& job, std::size_t view) const {
  const Size size = plans_[view].size();
  const std::lock_guard lock(job.mutex);
  std::optional<Job::HostView>& made = job.host_views[view];
  if (!made) {
    std::optional<Tensor> levels;
    const auto pixels = static_cast<std::int64_t>(job.span.size * size.area());
    if (view == recipe_.mixed_view) levels.emplace(host_pool_, TensorSpec{{pixels}, DType::int32});
    made = {size, Tensor(host_pool_, recipe_.formats[view].spec(job.span.size, size)), levels};
  }
  return made->size == size ? &*made : nullptr;
}

void Worker::write_finished(Job& job, std::size_t sample, std::size_t view) {
  const OutputFormat& format = recipe_.formats[view];
  const FullPlan& plan = plans_[view];
  const ImageView image = renderer_.render(plan.steps);
  const Job::HostView* made = host_view(job, view);
  if (made == nullptr) return;
  if (made->levels) {
    copy_pixels(image, levels_of(*made, sample));
  } else {
    const Layer layer{image, plan.finish};
    compose(format, layer, layer, row_of(*made, format, sample));
  }
}

void Worker::mix_on_host(Job& job, std::size_t sample, std::size_t view) const {
  const Job::HostView* made = host_view(job, view);
  if (made == nullptr) return;
  const OutputFormat& format = recipe_.formats[view];
  const auto layer = [&](std::size_t i) {
    return Layer{levels_of(*made, i), job.records[i].finish};
  };
  for (const std::size_t row : {sample, job.span.after(sample)}) {
    if (++job.arrived[row] < 2) continue;
    compose(format, layer(row), layer(job.span.before(row)), row_of(*made, format, row));
  }
}

}  // namespace pinfeed::detail
