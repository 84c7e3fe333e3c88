#include "loader/arena.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/arithmetic.h"
#include "core/text.h"
#include "decoders/jpeg/device/device_decoder.h"
#include "render/device/device_finisher.h"
#include "render/device/program_packer.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kAlignment = 128;  // a cache line or two, so that threads share none
constexpr std::size_t kAddressable = 4095 * kMiB;  // kernels take 32-bit offsets

std::size_t promised_for(const Budget& budget, std::size_t samples) {
  return samples * (budget.sample_pixel_bytes + 2 * budget.views * sizeof(kernel::Assignment));
}

}  // namespace

std::size_t Budget::pixel_bytes(Size size) {
  return round_up(size.area() * sizeof(Pixel), kAlignment);
}

Budget::Budget(const Recipe& recipe) : views(recipe.views.size()) {
  const LoaderOptions& options = recipe.options;
  std::size_t tensor_bytes = 0;
  for (std::size_t i = 0; i < views && recipe.finishes_on_device; ++i) {
    const View& view = recipe.views[i];
    const Size size = view.outline.size.value();
    tensor_bytes =
        std::max(tensor_bytes, options.batch_size * recipe.formats[i].sample_bytes(size));
    sample_pixel_bytes += pixel_bytes(size) + ProgramPacker::most_bytes(view);
    if (!view.is_staged()) continue;
    stage_bytes = std::max(stage_bytes, options.batch_size * DeviceFinisher::stage_bytes(size));
  }
  slot_bytes = round_up(promised_for(*this, options.batch_size), kAlignment);
  const std::size_t largest = std::min(
      kAddressable, options.device.backend().largest_allocation() / kAlignment * kAlignment);
  if (slot_bytes > kAddressable) {
    throw std::invalid_argument(text("a batch's pixels take ", mebibytes(slot_bytes),
                                     ", and a ring slot holds less than 4 GiB: lower batch_size"));
  }
  if (const std::size_t needed = std::max({slot_bytes, stage_bytes, tensor_bytes});
      !options.device.is_host() && needed > options.device.backend().largest_allocation()) {
    throw OutOfMemory(text(
        "out of memory on ", options.device.info().id, ": a batch needs a buffer of ",
        mebibytes(needed), ", and the device allows ",
        mebibytes(options.device.backend().largest_allocation()), " in one. Lower batch_size"));
  }
  if (!recipe.sends_scans()) return;

  // A scan takes its file's size and some tables, and about three times that in scratch. Batches
  // vary, so ask for half as much again; and never for less than one 24-megapixel photograph needs.
  // The memory is the trainer's loss, so there is a ceiling: at the default depth, slots and
  // scratch together take under a tenth of a large device.
  const std::size_t file = recipe.source->typical_bytes().value_or(128 * kKiB);
  const std::size_t ceiling = std::min(1024 * kMiB, options.device.info().memory_bytes / 128);
  const std::size_t scans =
      std::min(options.batch_size * (file + file / 2 + views * 12 * kKiB), ceiling);
  // A device of under 1 GiB leaves so large a photograph to the host.
  const std::size_t spare = std::min(32 * kMiB, round_up(4 * ceiling, kAlignment));
  slot_bytes = std::min(round_up(std::max(slot_bytes, scans), kAlignment) + spare, largest);
  status_bytes = round_up(DeviceDecoder::status_bytes(options.batch_size), kAlignment);
  scratch_bytes = std::min(std::max(4 * scans, 4 * spare), largest);
}

Arena::Arena(const Budget& budget, std::size_t samples)
    : budget_(budget),
      slot_promised_(promised_for(budget, samples)),
      scratch_used_(budget.status_bytes) {}

std::optional<Place> Arena::place_scan(Room room) {
  const std::size_t lists = room.assignments * sizeof(kernel::Assignment);
  const std::lock_guard lock(mutex_);
  if (slot_used_ + slot_promised_ + room.slot_bytes + lists > budget_.slot_bytes ||
      scratch_used_ + room.scratch_bytes > budget_.scratch_bytes) {
    return std::nullopt;
  }
  slot_promised_ += lists;
  return Place{std::exchange(slot_used_, slot_used_ + room.slot_bytes),
               std::exchange(scratch_used_, scratch_used_ + room.scratch_bytes)};
}

void Arena::scan_written() {
  const std::lock_guard lock(mutex_);
  slot_promised_ -= budget_.sample_pixel_bytes;
}

std::size_t Arena::place_pixels() {
  const std::lock_guard lock(mutex_);
  slot_promised_ -= budget_.sample_pixel_bytes;
  return std::exchange(slot_used_, slot_used_ + budget_.sample_pixel_bytes);
}

std::size_t Arena::end() {
  const std::lock_guard lock(mutex_);
  return slot_used_;
}

}  // namespace pinfeed::detail
