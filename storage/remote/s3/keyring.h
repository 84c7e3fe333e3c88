#pragma once

#include <functional>
#include <memory>

#include "core/system/process.h"
#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// The credentials of the moment. Renewing them may call Python or a server, so it happens on a
/// thread of its own, and nobody waits for it. Safe on any thread.
class Keyring {
 public:
  /// Without `renew`, they stay as they are.
  Keyring(Credentials first, std::function<Credentials()> renew)
      : first_(std::move(first)), renew_(std::move(renew)) {}

  Credentials current();
  /// Whether there are others than those that a server `refused`, or may soon be.
  bool may_have_better(const Credentials& refused);
  bool is_empty() const { return first_.key_id.empty(); }

 private:
  struct State;

  const std::shared_ptr<State>& state();
  /// Under the state's mutex.
  void start_renewing(const std::shared_ptr<State>& state) const;

  const Credentials first_;
  const std::function<Credentials()> renew_;
  PerProcess<State> state_;
};

}  // namespace pinfeed::detail
