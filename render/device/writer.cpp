#include <algorithm>

#include "decoders/jpeg/device/device_decoder.h"
#include "render/batch_writer.h"
#include "render/device/move_lists.h"
#include "render/device/row_packer.h"
#include "render/device/view_kernels.h"
#include "render/tensor_list.h"

namespace pinfeed::detail {
namespace {

/// One queue's device memory. A queue runs its batches in order, so they can share it.
struct Lane {
  std::optional<Buffer> scratch;
  Buffer work;
  std::optional<Buffer> levels;  ///< grows to the largest view that compose() has read
  std::size_t levels_bytes = 0;
};

/// What all batches share. Only the thread that launches them changes it.
struct DeviceWriter : BatchWriter {
  DeviceWriter(BatchSpec given, std::span<const Device> queues, std::size_t launched_at_once,
               BufferPool& for_tensors, BufferPool& for_scratch)
      : spec(std::move(given)),
        budget(spec),
        tensor_pool(for_tensors),
        scratch_pool(for_scratch),
        most_launched(launched_at_once) {
    if (!spec.placement.host_only) {
      decoder.emplace(spec.device, spec.tuning, scratch_pool);
      mover.emplace(spec.device);
      statuses =
          spec.device.backend().allocate(MemoryKind::pinned, most_launched * budget.status_bytes);
    }
    for (const Device& queue : queues) {
      Lane& lane = lanes.emplace_back(Lane{{}, acquire(budget.work_bytes, queue), {}});
      if (decoder) lane.scratch = acquire(budget.scratch_bytes, queue);
      if (budget.levels_bytes != 0) levels_of(lane, budget.levels_bytes, queue);
    }
    for (std::size_t view = 0; view < spec.views.size(); ++view) {
      kernels.emplace_back(spec, view, scratch_pool, queues.front());
    }
  }

  std::size_t slot_bytes() const override { return budget.slot_bytes; }
  std::unique_ptr<OpenBatch> begin(std::span<std::byte> slot, std::size_t rows) override;

  Buffer acquire(std::size_t bytes, const Device& queue) {
    return scratch_pool.acquire({bytes, Lifetime::scratch, false, &queue});
  }
  Memory& levels_of(Lane& lane, std::size_t bytes, const Device& queue) {
    if (!lane.levels || lane.levels_bytes < bytes) {
      lane.levels.reset();
      scratch_pool.trim();
      lane.levels = acquire(bytes, queue);
      lane.levels_bytes = bytes;
    }
    return lane.levels->memory();
  }
  std::byte* next_statuses() {
    return statuses->host() + statuses_taken++ % most_launched * budget.status_bytes;
  }

  const BatchSpec spec;
  const Budget budget;
  BufferPool& tensor_pool;
  BufferPool& scratch_pool;
  std::optional<DeviceDecoder> decoder;
  std::optional<Mover> mover;  ///< set if the decoder is
  std::vector<Lane> lanes;
  std::vector<ViewKernels> kernels;  ///< for each view
  std::unique_ptr<Memory> statuses;  ///< pinned memory, whose parts the batches use in turn
  const std::size_t most_launched;
  std::size_t statuses_taken = 0;
};

class DeviceBatch : public OpenBatch {
 public:
  DeviceBatch(DeviceWriter& writer, std::span<std::byte> slot, std::size_t rows)
      : writer_(writer),
        slot_(slot),
        rows_(rows),
        sizes_(writer.spec.views.size(), std::vector<Size>(rows)),
        packer_(writer.spec, writer.budget, slot, rows) {}

  std::uint8_t* lend(std::size_t size) override { return packer_.lend(size); }
  std::optional<std::size_t> stow(std::span<const std::byte> bytes) override {
    return packer_.stow(bytes);
  }

  WrittenRow write_row(const RowInput& input) override {
    for (std::size_t view = 0; view < sizes_.size(); ++view) {
      sizes_[view][input.row] = input.planned.views[view].size();
    }
    return packer_.write(input);
  }

  std::size_t seal() override {
    ListWriter lists(slot_, packer_.end());
    write_decode_lists(lists);
    for (std::size_t view = 0; view < packer_.views.size(); ++view) {
      const RowPacker::ViewRows& packed = packer_.views[view];
      ViewLists& made = view_lists_.emplace_back();
      made.stages = write_stages(packed.passes, writer_.budget.work_bytes, slot_, lists);
      for (std::size_t row = 0; row < rows_; ++row) {
        if (writer_.spec.views[view].is_composed() || !packed.spilled[row].empty()) {
          lists.add(packer_.finish_of(view, row), row);
        }
      }
      made.composed = lists.take();
    }
    return lists.end();
  }

  std::vector<Tensors> launch(const Launch& launch, std::span<const std::size_t> wanted) override {
    Lane& lane = writer_.lanes[launch.lane];
    Memory* scratch = launch_decoding(launch, lane);
    std::vector<Tensors> tensors;
    for (const std::size_t view : wanted) {
      tensors.push_back(
          {Tensor(writer_.tensor_pool, writer_.spec.formats[view].spec(rows_, room_of(view)),
                  &launch.queue)});
    }
    launch.stage_ended(DeviceStage::reuse);
    const PassMemory memory{launch.slot, scratch != nullptr ? *scratch : launch.slot,
                            lane.work.memory()};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      Memory& rows = tensors[i].front().memory(Access::write);
      launch_view(launch, memory, wanted[i], rows);
      if (writer_.spec.batching.lists()) tensors[i] = split_rows(launch.queue, wanted[i], rows);
    }
    if (decode_lists_.images.count != 0 && scratch != nullptr) {
      statuses_ = writer_.next_statuses();
      launch.queue.stream().read(statuses_, *scratch, 0, DeviceDecoder::status_bytes(rows_));
    }
    launch.stage_ended(DeviceStage::finish);
    return tensors;
  }

  std::vector<std::size_t> complete() override {
    std::vector<std::size_t> flagged;
    for (std::size_t row = 0; statuses_ != nullptr && row < rows_; ++row) {
      if (packer_.scans[row] && DeviceDecoder::is_flagged(statuses_, row)) flagged.push_back(row);
    }
    return flagged;
  }

 private:
  struct ViewLists {
    std::vector<Stage> stages;
    WorkList composed;
  };

  void write_decode_lists(ListWriter& lists) {
    if (!writer_.decoder) return;
    std::vector<const PackedScan*> scans;
    std::vector<Move> gathers;
    std::vector<Move> to_cache;
    gathers.reserve(rows_ * Gather().size());
    for (std::size_t row = 0; row < rows_; ++row) {
      gathers.insert(gathers.end(), packer_.gathers[row].begin(), packer_.gathers[row].end());
      const std::optional<PackedScan>& scan = packer_.scans[row];
      if (!scan) continue;
      scans.push_back(&*scan);
      if (scan->to_cache_on_host == nullptr) to_cache.push_back(scan->to_cache);
    }
    gathers_ = {std::move(gathers), MoveLists::Direction::to_scratch, lists};
    to_cache_ = {std::move(to_cache), MoveLists::Direction::from_scratch, lists};
    decode_lists_ = writer_.decoder->write_lists(scans, lists);
  }

  /// Queues the work that leaves each row's planes in scratch. Returns the scratch, or null if no
  /// row needs it.
  Memory* launch_decoding(const Launch& launch, Lane& lane) {
    if (!lane.scratch || !writer_.decoder || !writer_.mover) return nullptr;
    if (decode_lists_.images.count == 0 && gathers_.empty()) return nullptr;
    Memory& scratch = lane.scratch->memory();
    const auto move = [&, &mover = *writer_.mover](const MoveLists& lists) {
      if (lists.empty()) return;
      lists.launch(mover, launch.queue, launch.slot, scratch);
      launch.stage_ended(DeviceStage::upload);
    };
    move(gathers_);
    if (decode_lists_.images.count != 0) {
      writer_.decoder->launch(launch.queue, launch.slot, scratch, decode_lists_,
                              launch.stage_ended);
    }
    move(to_cache_);
    for (const std::optional<PackedScan>& scan : packer_.scans) {
      if (!scan || scan->to_cache_on_host == nullptr) continue;
      launch.queue.stream().read(scan->to_cache_on_host, scratch, scan->to_cache.in_scratch,
                                 scan->to_cache.bytes);
    }
    return &scratch;
  }

  /// A size with as many pixels as each row has room for: the padded size, or the largest row's.
  Size room_of(std::size_t view) const {
    const Batching& batching = writer_.spec.batching;
    return batching.pads() ? batching.canvas_for(sizes_[view])
                           : std::ranges::max(sizes_[view], {}, &Size::area);
  }

  void launch_view(const Launch& launch, const PassMemory& memory, std::size_t view,
                   Memory& tensor) {
    ViewKernels& kernels = writer_.kernels[view];
    const auto& [stages, composed] = view_lists_[view];
    const bool pads = writer_.spec.batching.pads();
    const Size room = room_of(view);
    const RowTarget target{tensor, room.area(), pads ? room.width : 0};
    if (pads) {
      kernels.clear_padding(launch.queue, launch.slot, {packer_.finish_of(view, 0), rows_},
                            writer_.budget.finish_bytes, target);
    }
    if (composed.count == 0) return kernels.run(launch.queue, stages, memory, target);

    const std::size_t row_bytes = room.area() * sizeof(Pixel);
    Memory& levels = writer_.levels_of(writer_.lanes[launch.lane], rows_ * row_bytes, launch.queue);
    for (std::size_t row = 0; row < rows_; ++row) {
      const std::span<const Pixel> spilled = packer_.views[view].spilled[row];
      if (spilled.empty()) continue;
      launch.queue.stream().write(levels, row * row_bytes, spilled.data(), spilled.size_bytes());
    }
    const bool all_rows = writer_.spec.views[view].is_composed();
    kernels.run(launch.queue, stages, memory,
                all_rows ? RowTarget{levels, room.area(), 0, true} : target);
    kernels.compose(launch.queue, composed, launch.slot, levels, target);
  }

  /// A kernel writes one buffer, so a list's rows are made together and then copied apart.
  Tensors split_rows(const Device& queue, std::size_t view, const Memory& rows) {
    const OutputFormat& format = writer_.spec.formats[view];
    const std::size_t row_bytes = format.sample_bytes(room_of(view));
    std::vector<TensorSpec> specs;
    specs.reserve(rows_);
    for (const Size size : sizes_[view]) specs.push_back(format.spec({}, size));
    Tensors list = TensorList(writer_.tensor_pool, specs, queue).rows;
    for (std::size_t row = 0; row < rows_; ++row) {
      queue.stream().copy(list[row].memory(Access::write), rows, row * row_bytes,
                          specs[row].bytes());
    }
    return list;
  }

  DeviceWriter& writer_;
  std::span<std::byte> slot_;  // written only until the batch is sealed
  std::size_t rows_;
  std::vector<std::vector<Size>> sizes_;  // for each view, of each row
  RowPacker packer_;
  MoveLists gathers_;
  DecodeLists decode_lists_;
  MoveLists to_cache_;
  std::vector<ViewLists> view_lists_;
  std::byte* statuses_ = nullptr;  // where the decoder's statuses are read to, if it has work
};

std::unique_ptr<OpenBatch> DeviceWriter::begin(std::span<std::byte> slot, std::size_t rows) {
  return std::make_unique<DeviceBatch>(*this, slot, rows);
}

}  // namespace

std::unique_ptr<BatchWriter> device_writer(const BatchSpec& spec, std::span<const Device> queues,
                                           std::size_t most_launched, BufferPool& tensor_pool,
                                           BufferPool& scratch_pool) {
  return std::make_unique<DeviceWriter>(spec, queues, most_launched, tensor_pool, scratch_pool);
}

bool can_decode_on(const Device& device) { return DeviceDecoder::fits(device); }

}  // namespace pinfeed::detail
