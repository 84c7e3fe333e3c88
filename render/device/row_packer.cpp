#include "render/device/row_packer.h"

#include "core/arithmetic.h"
#include "core/stopwatch.h"
#include "decoders/jpeg/progressive/plane_packer.h"

namespace pinfeed::detail {
namespace {

ImageView image_at(std::span<std::byte> slot, std::size_t offset, Size size) {
  return {reinterpret_cast<Pixel*>(&slot[offset]), size, size.width};
}

/// The index of the first of the colour changes, filters and warps that end a plan and keep its
/// size.
std::size_t start_of_last_effects(std::span<const Step> steps) {
  const auto is_effect = [](const Step& step) {
    return std::holds_alternative<Effect>(step.action) ||
           (std::holds_alternative<WarpStep>(step.action) && step.output() == step.input);
  };
  return steps.rend() - std::find_if_not(steps.rbegin(), steps.rend(), is_effect);
}

}  // namespace

RowPacker::RowPacker(const BatchSpec& spec, const Budget& budget, std::span<std::byte> slot,
                     std::size_t rows)
    : scans(rows),
      gathers(rows),
      views(spec.views.size(),
            {std::vector<PackedView>(rows), std::vector<std::vector<Pixel>>(rows)}),
      spec_(spec),
      budget_(budget),
      slot_(slot),
      arena_(budget.slot_bytes, budget.scratch_bytes,
             {round_up(views.size() * rows * budget.finish_bytes, kSlotAlignment),
              budget.status_bytes, views.size() * rows}),
      unwritten_(rows) {}

std::uint8_t* RowPacker::lend(std::size_t size) {
  if (spec_.placement.host_only) return nullptr;
  const std::optional<Place> place = arena_.place({round_up(size, kSlotAlignment)});
  return place ? reinterpret_cast<std::uint8_t*>(slot_.data() + place->slot) : nullptr;
}

std::optional<std::size_t> RowPacker::stow(std::span<const std::byte> bytes) {
  const std::optional<Place> place =
      arena_.place({round_up(bytes.size(), kSlotAlignment)}, unwritten_ * budget_.host_row_bytes);
  if (!place) return {};
  std::ranges::copy(bytes, &slot_[place->slot]);
  return place->slot;
}

WrittenRow RowPacker::write(const RowInput& input) {
  for (ViewRows& view : views) {  // clears what a bad sample may have left in this row
    view.passes[input.row] = {};
    view.spilled[input.row].clear();
  }
  const WrittenRow written = write_image(input);
  for (std::size_t view = 0; view < views.size(); ++view) write_finish(input, view);
  --unwritten_;
  return written;
}

WrittenRow RowPacker::write_image(const RowInput& input) {
  std::optional<HostReason> reason = spec_.placement.host_only;
  if (!reason && spec_.placement.host_helps && input.host_has_time) reason = HostReason::keeping_up;
  if (!reason) {
    reason = try_scan(input);
    if (const std::optional<PackedScan>& scan = scans[input.row]) {
      return {{}, input.planned.resizes(), 0, scan->to_cache.bytes != 0};
    }
    if (reason == HostReason::format &&
        (try_kept_planes(input) || try_planes(input) || try_region(input))) {
      return {reason, input.planned.resizes()};
    }
  }
  input.renderer.decode(input.image, input.planned.views, spec_.gray);
  Stopwatch watch;
  for (std::size_t view = 0; view < views.size(); ++view) write_resized(input, view);
  return {reason, false, watch.lap()};
}

std::optional<RowPacker::Lowered> RowPacker::lower(const RowInput& input,
                                                   std::optional<Orientation> planes) const {
  Lowered all;
  all.views.reserve(views.size());
  for (std::size_t view = 0; view < views.size(); ++view) {
    std::optional<ViewPasses> passes = ViewPasses::lower(
        input.planned.views[view].steps, input.planned.image, spec_.views[view], planes);
    if (!passes) return {};
    all.region = view == 0 ? passes->footprint() : unite(all.region, passes->footprint());
    all.room = all.room + passes->room();
    all.fits = all.fits && passes->work_bytes() <= budget_.work_bytes;
    all.views.push_back(std::move(*passes));
  }
  return all;
}

void RowPacker::pack(const Lowered& lowered, std::size_t offset, const kernel::DeviceImage& image,
                     std::size_t row) {
  for (std::size_t view = 0; view < views.size(); ++view) {
    views[view].passes[row] = lowered.views[view].pack(slot_, offset, image, row);
    offset += lowered.views[view].room().slot_bytes;
  }
}

std::optional<Place> RowPacker::place_region(const Lowered& lowered, std::size_t bytes) {
  if (!lowered.fits) return {};
  return arena_.place(lowered.room + Room{bytes}, (unwritten_ - 1) * budget_.host_row_bytes);
}

std::optional<HostReason> RowPacker::try_scan(const RowInput& input) {
  const JpegHeader* jpeg = input.image.jpeg();
  if (jpeg == nullptr || !jpeg->has_one_scan()) return HostReason::format;
  const std::optional<Lowered> lowered = lower(input, input.image.orientation());
  if (!lowered) return HostReason::transforms;
  ScanPacker packer(slot_);
  const KeptImage* kept = input.image.kept();
  const std::optional<Room> room =
      kept != nullptr ? packer.measure(*kept, *jpeg, lowered->region)
                      : packer.measure(input.image.bytes(), *jpeg, lowered->region, input.keeper);
  if (!room) return HostReason::format;
  const std::optional<Place> place =
      lowered->fits ? arena_.place(*room + lowered->room) : std::nullopt;
  if (!place) return HostReason::no_room;
  const std::optional<PackedScan>& scan = scans[input.row] = packer.pack(*place, input.row);
  if (!scan) return HostReason::format;
  gathers[input.row] = scan->gather;
  pack(*lowered, place->slot + room->slot_bytes, packer.planes(), input.row);
  return {};
}

bool RowPacker::try_kept_planes(const RowInput& input) {
  const KeptImage* kept = input.image.kept();
  if (kept == nullptr || kept->layout.form != KeptForm::planes) return false;
  const std::optional<Lowered> lowered = lower(input, input.image.orientation());
  if (!lowered || !lowered->fits) return false;

  const KeptLayout& layout = kept->layout;
  const Rect region = lowered->region;
  kernel::DeviceImage image{};
  image.buffer = kernel::IMAGE_IN_SCRATCH;
  image.width = layout.width;
  image.height = layout.height;
  image.planes = layout.planes;
  image.is_rgb = layout.planes == 3 ? 1 : 0;
  BodyParts parts(kept->body, slot_);
  for (std::size_t plane = 0; plane < layout.planes; ++plane) {
    const std::size_t start = parts.add((plane * layout.height + region.y) * layout.pitch(),
                                        region.height * layout.pitch());
    image.window[plane] = {static_cast<std::uint32_t>(start),
                           static_cast<std::uint32_t>(layout.pitch()), 0, region.y};
  }
  const Room room = parts.room();
  const std::size_t keep_free =
      room.slot_bytes == 0 ? 0 : (unwritten_ - 1) * budget_.host_row_bytes;
  const std::optional<Place> place = arena_.place(room + lowered->room, keep_free);
  if (!place) return false;
  gathers[input.row] = parts.pack(*place);
  for (kernel::Window& window : image.window) window.start += place->scratch;
  pack(*lowered, place->slot + room.slot_bytes, image, input.row);
  return true;
}

bool RowPacker::try_planes(const RowInput& input) {
  const JpegHeader* jpeg = input.image.jpeg();
  if (jpeg == nullptr || !jpeg->progressive) return false;
  const std::optional<Lowered> lowered = lower(input, input.image.orientation());
  if (!lowered) return false;
  PlanePacker packer;
  const std::optional<std::size_t> bytes = packer.measure(*jpeg, lowered->region);
  if (!bytes) return false;
  const std::optional<Place> place = place_region(*lowered, *bytes);
  if (!place) return false;
  ProgressiveDecoder& decoder = input.renderer.buffers_for(input.image).progressive;
  const auto planes = packer.pack(input.image.bytes(), *jpeg, decoder, slot_, place->slot);
  if (planes) pack(*lowered, place->slot + *bytes, *planes, input.row);
  return planes.has_value();
}

bool RowPacker::try_region(const RowInput& input) {
  const std::optional<Lowered> lowered = lower(input, {});
  if (!lowered) return false;
  const Rect region = lowered->region;
  const std::size_t bytes = Budget::pixel_bytes(region.size());
  const std::optional<Place> place = place_region(*lowered, bytes);
  if (!place) return false;
  copy_pixels(input.renderer.decode(input.image, region, spec_.gray),
              image_at(slot_, place->slot, region.size()));
  pack(*lowered, place->slot + bytes, pixels_at(kernel::IMAGE_IN_SLOT, place->slot, region),
       input.row);
  return true;
}

void RowPacker::write_resized(const RowInput& input, std::size_t view) {
  const std::span<const Step> steps = input.planned.views[view].steps;
  const Size size = input.planned.views[view].size();
  const std::size_t bytes = Budget::pixel_bytes(size);
  for (const std::size_t on_host : {start_of_last_effects(steps), steps.size()}) {
    const std::optional<ViewPasses> passes =
        ViewPasses::lower(steps.subspan(on_host), size, spec_.views[view]);
    if (!passes || passes->work_bytes() > budget_.work_bytes) continue;
    const std::optional<Place> place = arena_.place(passes->room() + Room{bytes});
    if (!place) continue;
    input.renderer.render(steps.first(on_host), image_at(slot_, place->slot, size));
    views[view].passes[input.row] =
        passes->pack(slot_, place->slot + bytes,
                     pixels_at(kernel::IMAGE_IN_SLOT, place->slot, Rect::of(size)), input.row);
    return;
  }
  const ImageView levels = input.renderer.render(steps);
  std::vector<Pixel>& spilled = views[view].spilled[input.row];
  spilled.resize(size.area());
  copy_pixels(levels, {spilled.data(), size, size.width});
}

void RowPacker::write_finish(const RowInput& input, std::size_t view) {
  const bool is_spilled = !views[view].spilled[input.row].empty();
  if (!spec_.views[view].is_composed() && !is_spilled && !spec_.batching.pads()) return;
  const Size size = input.planned.views[view].size();
  const Finish& finish = input.planned.views[view].finish;
  SlotWriter writer(slot_, finish_of(view, input.row));
  *writer.take<kernel::RowFinish>(1) = {finish.mix, static_cast<std::uint32_t>(size.width),
                                        static_cast<std::uint32_t>(size.height),
                                        static_cast<std::uint32_t>(finish.patches.size())};
  std::ranges::copy(finish.patches, writer.take<kernel::Patch>(finish.patches.size()));
}

}  // namespace pinfeed::detail
