#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "core/stopwatch.h"
#include "storage/remote/transfers.h"

namespace pinfeed::detail {

/// A thread with many requests in flight. It decides when each is sent, sent again and given up.
class HttpThread {
 public:
  struct Settings {
    std::size_t most_connections;
    /// It adds none while all of the process's threads together have this many.
    std::size_t most_in_process;
    double timeout_s;
    std::string certificates;
  };

  /// `service` and `links` outlive it.
  HttpThread(Settings settings, HttpService& service, Links& links);
  HttpThread(const HttpThread&) = delete;
  HttpThread& operator=(const HttpThread&) = delete;
  ~HttpThread();

  /// Safe on any thread.
  void start(const std::shared_ptr<Fetch>& fetch, bool urgent);

 private:
  /// A fetch that has been begun.
  struct Task {
    Task(std::shared_ptr<Fetch> fetch, HttpService& service, Links& links)
        : exchange(std::move(fetch), service, links) {}
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    /// If memory ran out while it was being moved on, its reader must not wait for ever.
    ~Task() {
      if (std::uncaught_exceptions() > 0)
        exchange.fetch().fail(std::make_exception_ptr(std::bad_alloc()));
    }

    Exchange exchange;
    std::unique_ptr<HttpTransfer> transfer{};  ///< while a call is in flight
    Instant sent{};
    Instant deadline{};
    std::size_t bytes_at_deadline = 0;
    int failures = 0;
    Instant first_sent = Instant::clock::now();
  };

  void run();
  /// The next task that is due, or null.
  std::unique_ptr<Task> take_task();
  void send(std::unique_ptr<Task> task);
  std::unique_ptr<Task> end_call(CURL* handle);
  void conclude(CURL* handle, CURLcode result);
  void retry(std::unique_ptr<Task> task, const std::string& fault, double least_pause_s = 0);
  /// Ends the calls that have stalled, and those that nobody waits for.
  void sweep();
  /// Fails each fetch that `is_doomed`, begun or not.
  void fail_all(const std::function<bool(const Request&)>& is_doomed,
                const std::exception_ptr& error);
  void note_success(const Task& task);
  void allow_one_more();

  const Settings settings_;
  HttpService& service_;
  Links& links_;

  std::mutex mutex_;
  std::deque<std::weak_ptr<Fetch>> waiting_;  // under mutex_
  std::atomic<bool> stopping_ = false;

  // The rest belongs to the thread.
  std::vector<std::unique_ptr<HttpTransfer>> spare_transfers_;
  std::unordered_map<CURL*, std::unique_ptr<Task>> in_flight_;
  std::multimap<Instant, std::unique_ptr<Task>> paused_;
  Transfers transfers_;
  /// How many may be in flight. It grows while readers wait, and shrinks when the server struggles.
  std::size_t allowed_;
  std::size_t peak_allowed_ = allowed_;
  Instant quiet_until_{};
  Instant last_cut_{};
  std::optional<Instant> last_reply_;
  Instant last_success_{};
  double usual_s_ = 0;  // what a recent successful call took
  std::thread thread_;
};

}  // namespace pinfeed::detail
