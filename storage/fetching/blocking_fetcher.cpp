#include "storage/fetching/blocking_fetcher.h"

#include <pthread.h>

#include <chrono>
#include <deque>
#include <system_error>
#include <thread>
#include <utility>

namespace pinfeed::detail {

struct BlockingFetcher::Queue {
  /// Null when it is time for the thread to end.
  std::shared_ptr<Fetch> take() {
    std::unique_lock lock(mutex);
    for (;;) {
      ++idle_threads;
      added.wait_for(lock, std::chrono::seconds(1), [&] { return !waiting.empty(); });
      --idle_threads;
      if (waiting.empty()) break;
      std::shared_ptr<Fetch> fetch = waiting.front().lock();
      waiting.pop_front();
      if (fetch) return fetch;
    }
    --threads;
    return nullptr;
  }

  void serve(const Call& call) {
    pthread_setname_np(pthread_self(), "pinfeed-fetch");
    while (const std::shared_ptr<Fetch> fetch = take()) {
      try {
        fetch->finish(call(fetch->request));
      } catch (...) {
        fetch->fail(std::current_exception());
      }
    }
  }

  std::mutex mutex;
  std::condition_variable added;
  std::deque<std::weak_ptr<Fetch>> waiting;  // under mutex, as are the counts
  std::size_t threads = 0;
  std::size_t idle_threads = 0;
};

BlockingFetcher::BlockingFetcher(std::size_t most_threads, Call call)
    : most_threads_(most_threads), call_(std::move(call)) {}

void BlockingFetcher::start(const std::shared_ptr<Fetch>& fetch, bool urgent) {
  const std::shared_ptr<Queue>& queue = queue_.get([] { return std::make_shared<Queue>(); });
  const std::lock_guard lock(queue->mutex);
  urgent ? queue->waiting.emplace_front(fetch) : queue->waiting.emplace_back(fetch);
  queue->added.notify_one();
  if (queue->waiting.size() <= queue->idle_threads || queue->threads == most_threads_) return;
  try {
    std::thread([queue, call = call_] { queue->serve(call); }).detach();
    ++queue->threads;
  } catch (const std::system_error&) {  // the process may have no more threads
    if (queue->threads == 0) throw;
  }
}

}  // namespace pinfeed::detail
