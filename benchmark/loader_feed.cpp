#include <optional>

#include "benchmark/contenders.h"
#include "loader/pipeline/ready_queue.h"
#include "pinfeed/loader.h"

namespace pinfeed::bench {
namespace {

class LoaderFeed final : public Feed {
 public:
  LoaderFeed(const std::shared_ptr<const Source>& dataset, const Graph& graph,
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

  std::size_t cache_hits() const override { return loader_.stats().cache_hits; }

 private:
  Loader loader_;
  Epoch epoch_;
};

}  // namespace

Contender loader_contender(const std::shared_ptr<const Dataset>& dataset, const Settings& settings,
                           const std::string& recipe, const std::string& tier) {
  const Graph graph = recipe_graph(recipe, settings.dtype != "uint8");
  const auto open = [=](std::size_t threads) {
    LoaderOptions options = settings.loader_options();
    options.device = Device::open(settings.device);
    options.threads = threads;
    if (tier.empty()) return std::make_unique<LoaderFeed>(dataset, graph, options);
    // Each file then comes once before any comes again.
    options.epoch_size = dataset->size();
    options.cache = settings.cache_in(tier);
    return std::make_unique<LoaderFeed>(dataset->once(), graph, options);
  };
  return {.name = tier.empty() ? "pinfeed" : "pinfeed-cached-" + tier,
          .device = Device::open(settings.device).info().name,
          .open = open,
          .recipe = recipe,
          .filling_items = tier.empty() ? 0 : dataset->files()};
}

}  // namespace pinfeed::bench
