#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace pinfeed::detail {

/// Remembers which process made its owner. A forked child has none of the parent's threads, may
/// find their locks held, and must not touch the parent's device handles.
class ForkGuard {
 public:
  bool forked() const { return getpid() != pid_; }

 private:
  pid_t pid_ = getpid();
};

/// Something with threads of its own, made when it is first needed. A forked child makes another,
/// and never touches or destroys its parent's. Safe on any thread.
template <class Thing>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (const Held* held = held_.load(); held != nullptr && !held->guard.forked()) delete held;
  }

  /// `make` returns a std::shared_ptr<Thing>. If threads race, all but one result are dropped.
  template <class Make>
  const std::shared_ptr<Thing>& get(const Make& make) {
    const Held* held = held_.load();
    if (held != nullptr && !held->guard.forked()) return held->thing;
    auto fresh = std::make_unique<const Held>(Held{make(), {}});
    return (held_.compare_exchange_strong(held, fresh.get()) ? fresh.release() : held)->thing;
  }

 private:
  struct Held {
    std::shared_ptr<Thing> thing;
    ForkGuard guard;
  };

  std::atomic<const Held*> held_ = nullptr;
};

}  // namespace pinfeed::detail
