#include <optional>

#include "benchmark/contenders.h"
#include "loader/ready_queue.h"
#include "pinfeed/loader.h"

namespace pinfeed::bench {
namespace {

class LoaderFeed final : public Feed {
 public:
  LoaderFeed(const std::shared_ptr<const Dataset>& dataset, const Graph& graph,
             const LoaderOptions& options)
      : loader_(dataset, graph, options), epoch_(loader_.next_epoch()) {}

  std::size_t next() override {
    for (;; epoch_ = loader_.next_epoch()) {
      if (const std::optional<Batch> batch = epoch_.next()) return batch->size;
    }
  }

  std::size_t prefetch() const override {
    return loader_.options().depth + detail::kMostBatchesAhead;
  }

  StageSeconds stage_seconds() const override {
    LoaderStats stats = loader_.stats();
    for (const auto& [stage, seconds] : stats.device_stage_s) {
      stats.host_stage_s["device_" + stage] = seconds;
    }
    return stats.host_stage_s;
  }

 private:
  Loader loader_;
  Epoch epoch_;
};

}  // namespace

Contender loader_contender(const std::shared_ptr<const Dataset>& dataset, const Settings& settings,
                           const std::string& recipe) {
  const Graph graph = recipe_graph(recipe, settings.dtype != "uint8");
  return {"pinfeed", Device::open(settings.device).info().name,
          [=](std::size_t threads) {
            LoaderOptions options = settings.loader_options();
            options.device = Device::open(settings.device);
            options.threads = threads;
            return std::make_unique<LoaderFeed>(dataset, graph, options);
          },
          recipe};
}

}  // namespace pinfeed::bench
