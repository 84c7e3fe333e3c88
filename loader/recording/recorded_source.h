#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "pinfeed/sampler.h"
#include "pinfeed/source.h"
#include "plan/planned_sample.h"
#include "sources/stored_source.h"

namespace pinfeed::detail {

/// Files and their plans, as the user's code left them for one step of training.
struct Recording {
  std::vector<std::span<const std::uint8_t>> files;
  /// For each file in turn, a plan for each view: its length, then what play_back takes.
  std::vector<double> plans;
  /// Keeps the files' bytes alive.
  std::shared_ptr<const void> owner;
};

/// The source and the planner of a loader that is handed its samples, one Recording for each of its
/// epochs. Safe on any thread.
class RecordedSource final : public Source, public StoredSource {
 public:
  /// With `by_content`, equal files get the same index, by which a cache knows them again.
  RecordedSource(std::size_t views, std::size_t typical_bytes, bool by_content)
      : views_(views), typical_bytes_(typical_bytes), by_content_(by_content) {}

  /// Returns the files' indices, which are the epoch's order.
  std::vector<std::size_t> add(std::uint64_t epoch, Recording recording);
  /// Call it when no thread reads that epoch's files any more.
  void forget(std::uint64_t epoch);

  void plan(std::uint64_t epoch, std::size_t position, Size image, PlannedSample& planned) const;

  std::size_t size() const override { return kUnknownSize; }
  void read(std::size_t index, Sample& sample) const override;
  /// Users never see it: what a decoder refuses is handed to Pillow.
  std::string name(std::size_t /*index*/) const override { return "a recorded file"; }
  std::optional<std::size_t> typical_bytes() const override { return typical_bytes_; }
  std::string location() const override { return "the files that PyTorch's datasets open"; }
  SampleKey key(std::size_t index) const override;

 private:
  struct Held {
    Recording recording;
    std::vector<std::size_t> indices;
    std::vector<SampleKey> keys;
    std::vector<std::size_t> plan_starts;  ///< of each file's first
  };

  /// The latest epoch that has the file, which is forgotten last, and its position there.
  std::pair<const Held*, std::size_t> find(std::size_t index) const;

  const std::size_t views_;
  const std::size_t typical_bytes_;
  const bool by_content_;

  mutable std::mutex mutex_;
  // These are under mutex_.
  std::map<std::uint64_t, Held> epochs_;
  std::unordered_map<std::size_t, std::pair<const Held*, std::size_t>> places_;
  std::size_t files_added_ = 0;
};

}  // namespace pinfeed::detail
