#include "render/device/budget.h"

#include <algorithm>
#include <stdexcept>

#include "core/arithmetic.h"
#include "core/text.h"
#include "decoders/jpeg/device/device_decoder.h"
#include "render/device/layout.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kAddressable = 4095 * kMiB;  // kernels take 32-bit offsets

/// A view's pixels, and the usual room for its passes and their work lists.
std::size_t host_view_bytes(const View& view, const BatchSpec& spec) {
  const std::size_t passes = view.has_passes_after_prefix() ? 8 * kKiB : 512;
  if (view.outline.size) {
    const std::size_t pixels = Budget::pixel_bytes(*view.outline.size);
    return pixels + pixels / 256 + passes;
  }
  // A guess will do, because a row that finds no room crosses the bus by itself.
  return std::min(4 * spec.typical_bytes, 128 * kMiB / spec.batch_size) + passes;
}

std::size_t work_bytes_for(const View& view, const BatchSpec& spec) {
  const std::size_t most = std::min(256 * kMiB, spec.device.info().memory_bytes / 32);
  const std::size_t least = std::min(4 * kMiB, most);  // a small image may need padding
  if (view.has_passes_in_prefix() && !spec.placement.host_only) return most;
  if (!view.has_passes_after_prefix()) return least;
  if (!view.outline.size) return most;
  const std::size_t pixels = Budget::pixel_bytes(*view.outline.size);
  return std::clamp(spec.batch_size * (2 * pixels + pixels / 10 + 4 * kKiB), least, most);
}

}  // namespace

std::size_t Budget::pixel_bytes(Size size) {
  return round_up(size.area() * sizeof(Pixel), kSlotAlignment);
}

Budget::Budget(const BatchSpec& spec) {
  const std::size_t rows = spec.batch_size;
  std::size_t tensor_bytes = 0;
  for (std::size_t i = 0; i < spec.views.size(); ++i) {
    const View& view = spec.views[i];
    finish_bytes = std::max(
        finish_bytes, sizeof(kernel::RowFinish) + view.outline.patches * sizeof(kernel::Patch));
    host_row_bytes += host_view_bytes(view, spec);
    work_bytes = std::max(work_bytes, work_bytes_for(view, spec));
    if (!view.outline.size) continue;
    tensor_bytes = std::max(tensor_bytes, rows * spec.formats[i].sample_bytes(*view.outline.size));
    if (!view.is_composed()) continue;
    levels_bytes = std::max(levels_bytes, rows * view.outline.size->area() * sizeof(Pixel));
  }
  const std::size_t finishes = spec.views.size() * (finish_bytes + sizeof(kernel::Assignment));
  slot_bytes = round_up(rows * (host_row_bytes + finishes + spec.stowed_bytes), kSlotAlignment) +
               kSlotAlignment;

  const std::size_t allowed = spec.device.backend().largest_allocation();
  const std::size_t largest = std::min(kAddressable, allowed / kSlotAlignment * kSlotAlignment);
  if (slot_bytes > kAddressable) {
    throw std::invalid_argument(text("a batch's pixels take ", mebibytes(slot_bytes),
                                     ", and a ring slot holds less than 4 GiB: lower batch_size"));
  }
  if (const std::size_t needed = std::max(slot_bytes, tensor_bytes); needed > allowed) {
    throw OutOfMemory(text("out of memory on ", spec.device.info().id,
                           ": a batch needs a buffer of ", mebibytes(needed),
                           ", and the device allows ", mebibytes(allowed),
                           " in one. Lower batch_size"));
  }
  work_bytes = std::min(work_bytes, largest);
  if (spec.placement.host_only) return;

  // In the slot, a scan takes its file's size and some tables. In scratch it takes about four times
  // that for a training crop, and eight times for the whole image. Batches vary, so this asks for
  // half as much again, and never for less than one 24-megapixel photograph needs. The model being
  // trained cannot use this memory, so there is a ceiling: at the default depth, slots and scratch
  // together take under a tenth of a large device.
  const std::size_t file = spec.typical_bytes;
  const std::size_t ceiling = std::min(1024 * kMiB, spec.device.info().memory_bytes / 128);
  const std::size_t scans =
      std::min(rows * (file + file / 2 + spec.views.size() * 12 * kKiB), ceiling);
  // A device of under 1 GiB leaves so large a photograph to the host.
  const std::size_t spare = std::min(32 * kMiB, round_up(4 * ceiling, kSlotAlignment));
  slot_bytes = std::min(
      round_up(std::max(slot_bytes, scans + rows * spec.stowed_bytes), kSlotAlignment) + spare,
      largest);
  status_bytes = round_up(DeviceDecoder::status_bytes(rows), kSlotAlignment);
  const bool may_read_all = std::ranges::any_of(spec.views, &View::has_passes_in_prefix);
  const std::size_t decoded = std::min((may_read_all ? 9 : 6) * scans, 4 * ceiling);
  scratch_bytes = std::min(std::max(decoded, 4 * spare), largest);
}

}  // namespace pinfeed::detail
