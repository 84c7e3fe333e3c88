#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "loader/fetching/sample_locator.h"

namespace pinfeed::detail {

/// Hands out some samples, each once and in order, to threads that read them. Remote ones are
/// fetched ahead. Safe on any thread.
class Sweep {
 public:
  enum class Reading { contents, versions };

  /// It gives the samples index_of(0) to index_of(count - 1).
  Sweep(const Source& source, std::size_t count,
        std::function<std::size_t(std::size_t)> index_of = std::identity(),
        Reading reading = Reading::contents)
      : locator_(source), count_(count), index_of_(std::move(index_of)), reading_(reading) {}

  struct Turn {
    std::size_t number = 0;
    std::size_t index = 0;
    Prefetched prefetched{};
  };

  std::size_t count() const { return count_; }
  /// Nothing once all are given out, or after stop().
  std::optional<Turn> next();
  void stop();

 private:
  /// Under mutex_.
  void fetch_group();

  struct Ahead {
    Prefetched prefetched;
    std::size_t bytes;
  };

  const SampleLocator locator_;
  const std::size_t count_;
  const std::function<std::size_t(std::size_t)> index_of_;
  const Reading reading_;
  std::mutex mutex_;
  std::size_t next_ = 0;     // under mutex_, as is the rest
  std::deque<Ahead> ahead_;  // from next_ on
  std::size_t bytes_ahead_ = 0;
};

}  // namespace pinfeed::detail
