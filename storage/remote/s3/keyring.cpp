#include "storage/remote/s3/keyring.h"

#include <mutex>
#include <system_error>
#include <thread>

#include "core/stopwatch.h"

namespace pinfeed::detail {

struct Keyring::State {
  double age_s() const { return seconds_between(asked_at, Instant::clock::now()); }

  std::mutex mutex;
  Credentials credentials;  // under mutex, as is the rest
  Instant asked_at = Instant::clock::now();
  Instant doubted_at{};  // when a refusal last led to asking
  bool is_renewing = false;
};

const std::shared_ptr<Keyring::State>& Keyring::state() {
  return state_.get([&] {
    auto made = std::make_shared<State>();
    made->credentials = first_;
    return made;
  });
}

// Providers renew credentials minutes before they expire, and until then it costs little to ask.
Credentials Keyring::current() {
  constexpr double kAskEverySeconds = 10;
  const std::shared_ptr<State>& held = state();
  const std::lock_guard lock(held->mutex);
  if (held->age_s() > kAskEverySeconds) start_renewing(held);
  return held->credentials;
}

bool Keyring::may_have_better(const Credentials& refused) {
  // The least time between renewals that refusals cause. It is longer than a request's first few
  // pauses between retries, so a key that is really wrong is soon reported.
  constexpr double kFreshSeconds = 2;
  const std::shared_ptr<State>& held = state();
  const std::lock_guard lock(held->mutex);
  if (held->credentials != refused) return true;
  if (const Instant now = Instant::clock::now();
      seconds_between(held->doubted_at, now) > kFreshSeconds) {
    held->doubted_at = now;
    start_renewing(held);
  }
  return held->is_renewing;
}

void Keyring::start_renewing(const std::shared_ptr<State>& state) const try {
  if (!renew_ || state->is_renewing) return;
  std::thread([state, renew = renew_] {
    Credentials fresh;
    try {
      fresh = renew();
    } catch (const std::exception&) {
      // Keep the old credentials. They may still be valid, and the server says when they are not.
    }
    const std::lock_guard lock(state->mutex);
    if (!fresh.key_id.empty()) state->credentials = std::move(fresh);
    state->asked_at = Instant::clock::now();
    state->is_renewing = false;
  }).detach();
  state->is_renewing = true;
} catch (const std::system_error&) {  // the process may have no more threads
}

}  // namespace pinfeed::detail
