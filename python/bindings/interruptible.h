#pragma once

#include "core/messages/progress.h"
#include "python/bindings/bindings.h"

namespace pinfeed::python {

/// Releases the GIL for a scope in which a dataset is indexed, and lets Ctrl-C end that.
class Interruptible {
 public:
  Interruptible()
      : outer_(std::exchange(detail::on_progress, [this] { released_.check_signals(); })) {}
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { detail::on_progress = std::move(outer_); }

 private:
  WithoutGil released_;
  std::function<void()> outer_;
};

}  // namespace pinfeed::python
