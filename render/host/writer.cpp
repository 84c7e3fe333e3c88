#include <atomic>
#include <mutex>

#include "core/stopwatch.h"
#include "pinfeed/error.h"
#include "render/batch_writer.h"
#include "render/host/compose.h"
#include "render/host/unequal_batch.h"

namespace pinfeed::detail {
namespace {

class HostBatch : public OpenBatch {
 public:
  HostBatch(const BatchSpec& spec, BufferPool& pool, std::size_t rows)
      : spec_(spec), pool_(pool), planned_(rows), arrived_(rows), tensors_(spec.views.size()) {}

  WrittenRow write_row(const RowInput& input) override {
    planned_[input.row] = &input.planned;
    input.renderer.decode(input.image, input.planned.views, spec_.gray);
    Stopwatch watch;
    for (std::size_t view = 0; view < spec_.views.size(); ++view) write_view(input, view);
    for (std::size_t view = 0; view < spec_.views.size(); ++view) {
      if (spec_.views[view].outline.mixing) mix(input.row, view);
    }
    return {spec_.placement.host_only, false, watch.lap()};
  }

  std::size_t seal() override { return 0; }

  std::vector<Tensors> launch(const Launch& /*launch*/,
                              std::span<const std::size_t> wanted) override {
    std::vector<Tensors> tensors;
    for (const std::size_t view : wanted) {
      const ViewTensor* made = tensor_for(0, view);
      if (made == nullptr) {  // the tensor took its size from a sample that was later replaced
        throw SampleError(
            "a bad sample had another size than its batch; add an operator that fixes the size");
      }
      tensors.push_back({made->tensor});
    }
    return tensors;
  }

  std::vector<std::size_t> complete() override { return {}; }

 private:
  struct ViewTensor {
    Size size;
    Tensor tensor;
    std::optional<Tensor> levels;  ///< every row's RGBX pixels, if the view is mixed

    ImageView levels_of(std::size_t row) const {
      auto* all = reinterpret_cast<Pixel*>(levels.value().host(Access::read_write).data());
      return {all + row * size.area(), size, size.width};
    }
    std::byte* values_of(std::size_t row, const OutputFormat& format) const {
      return tensor.host(Access::write).data() + row * format.sample_bytes(size);
    }
  };

  /// Returns a view's tensor, which the first row to ask makes at its own size. Returns null for a
  /// row of another size, which the loader refuses.
  const ViewTensor* tensor_for(std::size_t row, std::size_t view) {
    const Size size = planned_[row]->views[view].size();
    const std::lock_guard lock(mutex_);
    std::optional<ViewTensor>& made = tensors_[view];
    if (!made) {
      std::optional<Tensor> levels;
      const auto pixels = static_cast<std::int64_t>(planned_.size() * size.area());
      if (spec_.views[view].outline.mixing)
        levels.emplace(pool_, TensorSpec{{pixels}, DType::int32});
      made = {size, Tensor(pool_, spec_.formats[view].spec(planned_.size(), size)), levels};
    }
    return made->size == size ? &*made : nullptr;
  }

  void write_view(const RowInput& input, std::size_t view) {
    const FullPlan& plan = input.planned.views[view];
    const ImageView image = input.renderer.render(plan.steps);
    const ViewTensor* made = tensor_for(input.row, view);
    if (made == nullptr) return;
    if (made->levels) return copy_pixels(image, made->levels_of(input.row));
    const Layer layer{image, plan.finish};
    compose(spec_.formats[view], layer, layer, made->size,
            made->values_of(input.row, spec_.formats[view]));
  }

  /// A row is mixed with the one before it, by whichever thread finishes the later of the two.
  void mix(std::size_t written, std::size_t view) {
    const ViewTensor* made = tensor_for(written, view);
    if (made == nullptr) return;
    const OutputFormat& format = spec_.formats[view];
    const std::size_t rows = planned_.size();
    const auto layer = [&](std::size_t row) {
      return Layer{made->levels_of(row), planned_[row]->views[view].finish};
    };
    for (const std::size_t row : {written, (written + 1) % rows}) {
      if (++arrived_[row] < 2) continue;
      compose(format, layer(row), layer((row + rows - 1) % rows), made->size,
              made->values_of(row, format));
    }
  }

  const BatchSpec& spec_;
  BufferPool& pool_;
  // Set by each row's thread, and read by others only once arrived_ counts that row.
  std::vector<const PlannedSample*> planned_;
  // For each row, how many of the two images that it mixes are written. One count is enough,
  // because a graph lets only one view mix.
  std::vector<std::atomic<int>> arrived_;
  std::mutex mutex_;
  std::vector<std::optional<ViewTensor>> tensors_;  // for each view; made under mutex_
};

class HostWriter : public BatchWriter {
 public:
  HostWriter(BatchSpec spec, BufferPool& pool) : spec_(std::move(spec)), pool_(pool) {}

  /// The ring only keeps the batches in order.
  std::size_t slot_bytes() const override { return 1; }
  std::unique_ptr<OpenBatch> begin(std::span<std::byte> /*slot*/, std::size_t rows) override {
    if (spec_.batching.unequal != Unequal::raise) return unequal_host_batch(spec_, pool_, rows);
    return std::make_unique<HostBatch>(spec_, pool_, rows);
  }

 private:
  BatchSpec spec_;
  BufferPool& pool_;
};

}  // namespace

std::unique_ptr<BatchWriter> host_writer(const BatchSpec& spec, BufferPool& pool) {
  return std::make_unique<HostWriter>(spec, pool);
}

}  // namespace pinfeed::detail
