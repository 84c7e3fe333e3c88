#pragma once

#include <unistd.h>

namespace pinfeed::detail {

/// Remembers which process made its owner. A forked child has none of the parent's threads, may
/// find their locks held, and must not touch the parent's device handles.
class ForkGuard {
 public:
  bool forked() const { return getpid() != pid_; }

 private:
  pid_t pid_ = getpid();
};

}  // namespace pinfeed::detail
