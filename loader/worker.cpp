#include "loader/worker.h"

#include "augment/effects/host_compose.h"
#include "core/arithmetic.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "loader/mixed_labels.h"
#include "pinfeed/error.h"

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
      plan(image.size(), job.span, sample, record);
      record.host_reason = try_scan(job, sample, image, backlog);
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
    });
  } catch (...) {
    record.error = std::current_exception();
  }
}

void Worker::decode_again(const Job& job, std::size_t sample) {
  Record record;
  record.index = job.records[sample].index;
  read(record);
  const EncodedImage image(sample_.bytes, recipe_.decoding);
  plan(image.size(), job.span, sample, record);
  if (record.sizes != job.records[sample].sizes) {
    throw SampleError("the file changed while it was being read");
  }
  renderer_.decode(image, plans_, recipe_.options.color == Color::gray);
}

void Worker::redo(const Job& job, std::size_t sample, const TakeRow& take) {
  const Record& before = job.records[job.span.before(sample)];
  ImageBuffer buffer;
  ImageView other;
  if (const std::optional<std::size_t> view = recipe_.mixed_view) {
    naming_errors(before.index, [&] {
      decode_again(job, job.span.before(sample));
      other = renderer_.render(plans_[*view].steps(), buffer.reshape(before.sizes[*view]));
    });
  }
  naming_errors(job.records[sample].index, [&] {
    decode_again(job, sample);
    for (std::size_t view = 0; view < plans_.size(); ++view) {
      const OutputFormat& format = recipe_.formats[view];
      const Plan& plan = plans_[view];
      std::vector<std::byte> row(format.sample_bytes(plan.size()));
      compose(format, {renderer_.render(plan.steps()), plan.finish()}, {other, before.finish},
              row.data());
      take(view, sample, row);
    }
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
  if (recipe_.label_mixing) mixed_width(*recipe_.label_mixing, sample_.columns.at("label"));
}

void Worker::plan(Size image, const Span& span, std::size_t sample, Record& record) {
  const DrawKey key{recipe_.options.seed, span.first.epoch, span.first.position + sample,
                    span.first.position};
  programs_.clear();
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    recipe_.views[i].plan(plans_[i], image, recipe_.channels(), key);
    record.sizes.push_back(plans_[i].size());
    if (recipe_.finishes_on_device || recipe_.sends_scans())
      programs_.emplace_back(plans_[i], recipe_.views[i]);
  }
  record.crop = plans_.front().region();
  if (recipe_.mixed_view) record.finish = plans_[*recipe_.mixed_view].finish();
}

std::string_view Worker::try_scan(Job& job, std::size_t sample, const EncodedImage& image,
                                  const Backlog& backlog) {
  if (!recipe_.sends_scans()) return recipe_.host_only;
  if (recipe_.options.decode == Decode::automatic && backlog.leaves_time_for(image.size())) {
    return "keeping_up";
  }
  view_packers_.clear();
  for (const ProgramPacker& program : programs_) {
    std::optional<ViewPacker> packer =
        ViewPacker::make(program.steps_before(), image.orientation(), image.size());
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
  std::size_t offset = job.arena.place_pixels();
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
  const Plan& plan = plans_[view];
  const ImageView image = renderer_.render(plan.steps());
  const Job::HostView* made = host_view(job, view);
  if (made == nullptr) return;
  if (made->levels) {
    copy_pixels(image, levels_of(*made, sample));
  } else {
    const Layer layer{image, plan.finish()};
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
