#pragma once

#include <sys/types.h>

#include <cstddef>
#include <vector>

namespace pinfeed::bench {

/// What this process and its workers use from now on.
class ProcessTree {
 public:
  /// Gives free memory back to the system and starts a new peak.
  ProcessTree();

  /// Takes every living descendant for a worker. It is too slow for a timed stretch.
  void find_workers();

  /// User and system time; only differences mean anything.
  double cpu_seconds() const;
  /// The memory of this process, and of any that it had started, at construction.
  std::size_t idle_bytes() const { return idle_bytes_; }
  /// The sum of each process's peak, with the pages that they share counted once.
  std::size_t peak_bytes() const;

 private:
  std::vector<pid_t> workers_;
  std::size_t idle_bytes_ = 0;
  bool peak_was_reset_ = false;
};

}  // namespace pinfeed::bench
