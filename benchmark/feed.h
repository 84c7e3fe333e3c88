#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace pinfeed::bench {

using StageSeconds = std::map<std::string, double>;

/// An endless stream of batches. It runs from its construction to its destruction.
class Feed {
 public:
  Feed() = default;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  /// Waits for a batch, drops it, and says how many items it held.
  virtual std::size_t next() = 0;
  /// The most batches that it can have in stock once the first is taken.
  virtual std::size_t prefetch() const = 0;
  /// How many batches tend to arrive together, as they do when each worker makes whole batches.
  virtual std::size_t burst() const { return 1; }
  /// Waits for any device work that the delivered batches still need.
  virtual void finish() {}
  /// The time that the delivered batches have spent in each stage, if it is known.
  virtual StageSeconds stage_seconds() const { return {}; }
  /// How many of the delivered items came from a cache.
  virtual std::size_t cache_hits() const { return 0; }
  /// How many bytes its server has sent so far, if it has one.
  virtual std::size_t fetched_bytes() const { return 0; }
};

/// How far pixels are from Pillow's, in levels of 0 to 255.
struct Distance {
  double mean = 0;
  double largest = 0;
};

/// Something to measure. Each round opens a new feed.
struct Contender {
  std::string name;
  /// The name of the hardware that its batches end on.
  std::string device;
  std::function<std::unique_ptr<Feed>(std::size_t threads)> open;
  std::string recipe = "basic";
  /// Where its work differs from the recipe's.
  std::string note{};
  std::optional<Distance> distance{};
  /// With a cache, the items that fill it. They are timed apart from the rest.
  std::size_t filling_items = 0;
  /// Why it cannot run. It is then listed, and never opened.
  std::string left_out{};
  /// If set, a failure ends only its own row. Gives the reason, or rethrows to end the run.
  std::function<std::string(std::exception_ptr)> explain_failure{};
};

inline Contender absent(std::string name, std::string reason) {
  return {.name = std::move(name), .device = {}, .open = {}, .left_out = std::move(reason)};
}

}  // namespace pinfeed::bench
