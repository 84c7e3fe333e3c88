#include "storage/remote/http_thread.h"

#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "core/arithmetic.h"
#include "core/text.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kAllowedAtFirst = 64;
constexpr std::size_t kFewestAllowed = 16;
constexpr std::chrono::milliseconds kSweepInterval(50);

std::atomic<std::size_t> connections_of_process = 0;

Instant after_seconds(double seconds) {
  constexpr double kYear = 3e7;  // so that no timeout overflows the clock
  return later_by(Instant::clock::now(), std::min(seconds, kYear));
}

double seconds_since(Instant then) { return seconds_between(then, Instant::clock::now()); }

/// "https://host:port", or "s3://bucket".
std::string_view server_of(std::string_view url) {
  return url.substr(0, url.find('/', url.find("://") + 3));
}

}  // namespace

HttpThread::HttpThread(Settings settings, HttpService& service, Links& links)
    : settings_(std::move(settings)),
      service_(service),
      links_(links),
      transfers_(settings_.most_connections),
      allowed_(std::min(kAllowedAtFirst, settings_.most_connections)),
      thread_([this] { run(); }) {}

HttpThread::~HttpThread() {
  stopping_ = true;
  transfers_.wake();
  thread_.join();
}

void HttpThread::start(const std::shared_ptr<Fetch>& fetch, bool urgent) {
  const std::lock_guard lock(mutex_);
  // If others wait already, the thread is awake or has no connection to spare.
  if (waiting_.empty()) transfers_.wake();
  urgent ? waiting_.emplace_front(fetch) : waiting_.emplace_back(fetch);
}

void HttpThread::run() {
  pthread_setname_np(pthread_self(), "pinfeed-http");
  sigset_t broken_pipe;  // which OpenSSL would raise by writing to a connection that was reset
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  connections_of_process += peak_allowed_;
  for (Instant next_sweep{}; !stopping_;) {
    try {
      const bool is_held_back = Instant::clock::now() < quiet_until_;
      while (!is_held_back && in_flight_.size() < allowed_) {
        std::unique_ptr<Task> task = take_task();
        if (!task) break;
        send(std::move(task));
      }
      const bool is_idle = in_flight_.empty() && paused_.empty() && !is_held_back;
      for (const auto& [handle, result] :
           transfers_.advance(is_idle ? std::chrono::hours(1) : kSweepInterval)) {
        conclude(handle, result);
      }
      if (const Instant now = Instant::clock::now(); now >= next_sweep) {
        next_sweep = now + kSweepInterval;
        sweep();
      }
    } catch (...) {  // memory ran out
      fail_all([](const Request&) { return true; }, std::current_exception());
    }
  }
  while (!in_flight_.empty()) end_call(in_flight_.begin()->first);
  connections_of_process -= peak_allowed_;
}

std::unique_ptr<HttpThread::Task> HttpThread::take_task() {
  if (!paused_.empty() && paused_.begin()->first <= Instant::clock::now()) {
    return std::move(paused_.extract(paused_.begin()).mapped());
  }
  const std::lock_guard lock(mutex_);
  while (!waiting_.empty()) {
    std::shared_ptr<Fetch> fetch = waiting_.front().lock();
    waiting_.pop_front();
    if (fetch) return std::make_unique<Task>(std::move(fetch), service_, links_);
  }
  return nullptr;
}

void HttpThread::send(std::unique_ptr<Task> task) {
  if (task->exchange.is_abandoned()) return;
  const HttpCall* call = task->exchange.next_call();
  if (call == nullptr) {
    paused_.emplace(after_seconds(0.02), std::move(task));
    return;
  }
  if (spare_transfers_.empty())
    spare_transfers_.push_back(std::make_unique<HttpTransfer>(settings_.certificates));
  task->transfer = std::move(spare_transfers_.back());
  spare_transfers_.pop_back();
  task->transfer->prepare(task->exchange, *call);
  // Object stores leave the odd request hanging, and advise a new one after two seconds.
  const bool is_impatient = task->failures == 0 && usual_s_ > 0;
  task->sent = Instant::clock::now();
  task->deadline = after_seconds(is_impatient ? std::min(settings_.timeout_s, 2 + 10 * usual_s_)
                                              : settings_.timeout_s);
  task->bytes_at_deadline = 0;
  const HttpTransfer& transfer = *task->transfer;
  in_flight_[transfer.handle()] = std::move(task);
  transfers_.add(transfer);
}

std::unique_ptr<HttpThread::Task> HttpThread::end_call(CURL* handle) {
  std::unique_ptr<Task> task = std::move(in_flight_.extract(handle).mapped());
  transfers_.remove(*task->transfer);
  spare_transfers_.push_back(std::move(task->transfer));
  return task;
}

// It sends nothing itself, so no handle is used again before all that ended with it are concluded.
void HttpThread::conclude(CURL* handle, CURLcode result) {
  using Next = Exchange::Outcome::Next;
  if (!in_flight_.contains(handle)) return;  // it has failed along with another
  const std::optional<std::string> fault = in_flight_[handle]->transfer->fault(result);
  std::unique_ptr<Task> task = end_call(handle);
  if (fault) {
    return HttpTransfer::is_final(result) ? task->exchange.fail(*fault)
                                          : retry(std::move(task), *fault);
  }
  last_reply_ = Instant::clock::now();
  const Exchange::Outcome outcome = task->exchange.conclude();
  if (outcome.next == Next::retry)
    return retry(std::move(task), outcome.fault, outcome.pause.count());
  if (outcome.next == Next::nothing) return note_success(*task);
  paused_.emplace(Instant(), std::move(task));
}

// While every reply adds one, the number in flight doubles with each round trip. Slow replies mean
// that the line is full, and more of them would only wait for each other.
void HttpThread::note_success(const Task& task) {
  last_success_ = Instant::clock::now();
  const double took = seconds_between(task.sent, last_success_);
  usual_s_ += (took - usual_s_) / (usual_s_ == 0 ? 1 : 16);
  const bool is_starved =
      task.exchange.fetch().request.fetcher->waiters > 0 && in_flight_.size() + 1 >= allowed_ / 2;
  if (took < 1 && is_starved) allow_one_more();
  if (took > 2 && allowed_ > kFewestAllowed) --allowed_;
}

// Connections stay open once they are made, so it is the peak that counts against the process.
void HttpThread::allow_one_more() {
  if (allowed_ == peak_allowed_) {
    if (allowed_ == settings_.most_connections ||
        connections_of_process >= settings_.most_in_process)
      return;
    ++peak_allowed_;
    ++connections_of_process;
  }
  ++allowed_;
}

void HttpThread::retry(std::unique_ptr<Task> task, const std::string& fault, double least_pause_s) {
  if (task->sent > last_cut_) {  // so that many failures of one moment count once
    allowed_ = std::min(allowed_, std::max(allowed_ * 3 / 4, kFewestAllowed));
    last_cut_ = Instant::clock::now();
  }
  // A server that has answered may be restarting. One that never has is likely misspelled.
  const double patience_s = last_reply_ ? std::max(settings_.timeout_s, 10.0) : 3.0;
  const double tried_s = seconds_since(task->first_sent);
  if (++task->failures >= 3 && tried_s >= patience_s) {
    task->exchange.fail(
        text("reading failed ", task->failures, " times in ", std::lround(tried_s), " s: ", fault));
    // Otherwise each of a batch's requests would take as long in its turn.
    if (seconds_since(last_success_) < patience_s / 2) return;
    const Fetch& failed = task->exchange.fetch();
    return fail_all(
        [&](const Request& other) {
          return server_of(other.path) == server_of(failed.request.path);
        },
        failed.error());
  }
  if (task->failures > 1) task->exchange.drop_link();
  // A server that asks for a pause means every request, and is not failing meanwhile.
  quiet_until_ = std::max(quiet_until_, after_seconds(least_pause_s));
  if (task->failures <= 5) task->first_sent = later_by(task->first_sent, least_pause_s);
  // The pause doubles, and is partly random so that requests which failed together come apart.
  const double jitter =
      static_cast<double>(mix(Instant::clock::now().time_since_epoch().count()) % 1024) / 1024;
  const double pause_s = std::min(0.05 * std::exp2(task->failures), 3.0) * (1 + jitter) / 2;
  paused_.emplace(after_seconds(least_pause_s + pause_s), std::move(task));
}

void HttpThread::sweep() {
  constexpr std::size_t kBytesThatCountAsProgress = 256 << 10;
  std::vector<CURL*> to_end;
  const Instant now = Instant::clock::now();
  for (const auto& [handle, task] : in_flight_) {
    if (const std::size_t bytes = task->transfer->bytes_received();
        bytes >= task->bytes_at_deadline + kBytesThatCountAsProgress) {
      task->bytes_at_deadline = bytes;
      task->deadline = after_seconds(settings_.timeout_s);
    }
    if (now > task->deadline || task->exchange.is_abandoned()) to_end.push_back(handle);
  }
  for (CURL* handle : to_end) {
    if (!in_flight_.contains(handle)) continue;
    std::unique_ptr<Task> task = end_call(handle);
    if (task->exchange.is_abandoned()) continue;
    retry(std::move(task), text("it timed out, with no answer in ", settings_.timeout_s, " s"));
  }
  std::erase_if(paused_, [](const auto& paused) { return paused.second->exchange.is_abandoned(); });
}

void HttpThread::fail_all(const std::function<bool(const Request&)>& is_doomed,
                          const std::exception_ptr& error) {
  const auto fail_if_doomed = [&](Fetch& fetch) {
    if (is_doomed(fetch.request)) fetch.fail(error);
    return fetch.has_failed();
  };
  for (auto next = in_flight_.begin(); next != in_flight_.end();) {
    const auto& [handle, task] = *next++;
    if (fail_if_doomed(task->exchange.fetch())) end_call(handle);
  }
  std::erase_if(
      paused_, [&](const auto& paused) { return fail_if_doomed(paused.second->exchange.fetch()); });
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, [&](const std::weak_ptr<Fetch>& waiting) {
    const std::shared_ptr<Fetch> fetch = waiting.lock();
    return !fetch || fail_if_doomed(*fetch);
  });
}

}  // namespace pinfeed::detail
