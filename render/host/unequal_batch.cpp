#include "render/host/unequal_batch.h"

#include "core/stopwatch.h"
#include "render/host/compose.h"

namespace pinfeed::detail {
namespace {

/// Under Unequal::list, each row writes its own tensor at once. A padded tensor's size is known
/// only when every row is planned, so under Unequal::pad the rows keep their pixels, and the thread
/// that seals the batch writes the tensor.
class UnequalBatch : public OpenBatch {
 public:
  UnequalBatch(const BatchSpec& spec, BufferPool& pool, std::size_t rows)
      : spec_(spec), pool_(pool), rows_(rows) {}

  WrittenRow write_row(const RowInput& input) override {
    Row& row = rows_[input.row] = {&input.planned, {}};
    input.renderer.decode(input.image, input.planned.views, spec_.gray);
    Stopwatch watch;
    for (std::size_t view = 0; view < spec_.views.size(); ++view) {
      const FullPlan& plan = input.planned.views[view];
      if (spec_.batching.pads()) {
        row.tensors.emplace_back(pool_,
                                 TensorSpec{{plan.size().height, plan.size().width}, DType::int32});
        input.renderer.render(plan.steps, row.levels_of(view));
        continue;
      }
      const Layer layer{input.renderer.render(plan.steps), plan.finish};
      const Tensor& own =
          row.tensors.emplace_back(pool_, spec_.formats[view].spec({}, plan.size()));
      compose(spec_.formats[view], layer, layer, plan.size(), own.host(Access::write).data());
    }
    return {spec_.placement.host_only, false, watch.lap()};
  }

  std::size_t seal() override {
    for (std::size_t view = 0; view < spec_.views.size(); ++view) {
      views_.push_back(spec_.batching.pads() ? Tensors{padded_view(view)} : listed_view(view));
    }
    rows_.clear();
    return 0;
  }

  std::vector<Tensors> launch(const Launch& /*launch*/,
                              std::span<const std::size_t> wanted) override {
    std::vector<Tensors> tensors;
    for (const std::size_t view : wanted) tensors.push_back(views_[view]);
    return tensors;
  }

  std::vector<std::size_t> complete() override { return {}; }

 private:
  struct Row {
    const PlannedSample* planned = nullptr;
    Tensors tensors;  ///< for each view

    ImageView levels_of(std::size_t view) const {
      const Size size = planned->views[view].size();
      return {tensors[view].host_as<Pixel>(Access::read_write).data(), size, size.width};
    }
  };

  Tensors listed_view(std::size_t view) const {
    Tensors list;
    for (const Row& row : rows_) list.push_back(row.tensors[view]);
    return list;
  }

  Tensor padded_view(std::size_t view) const {
    std::vector<Size> sizes;
    sizes.reserve(rows_.size());
    for (const Row& row : rows_) sizes.push_back(row.planned->views[view].size());
    const Size canvas = spec_.batching.canvas_for(sizes);
    const OutputFormat& format = spec_.formats[view];
    Tensor tensor(pool_, format.spec(rows_.size(), canvas));
    std::byte* sample = tensor.host(Access::write).data();
    for (const Row& row : rows_) {
      const Layer layer{row.levels_of(view), row.planned->views[view].finish};
      compose(format, layer, layer, canvas, sample);
      sample += format.sample_bytes(canvas);
    }
    return tensor;
  }

  const BatchSpec& spec_;
  BufferPool& pool_;
  std::vector<Row> rows_;  // only the thread that writes a row touches it, until seal()
  std::vector<Tensors> views_;
};

}  // namespace

std::unique_ptr<OpenBatch> unequal_host_batch(const BatchSpec& spec, BufferPool& pool,
                                              std::size_t rows) {
  return std::make_unique<UnequalBatch>(spec, pool, rows);
}

}  // namespace pinfeed::detail
