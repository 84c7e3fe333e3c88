#include "sources/index/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <thread>
#include <vector>

#include "pinfeed/error.h"

namespace pinfeed::detail {

void Progress::advance(std::uint64_t amount) {
  done_.fetch_add(amount, std::memory_order_relaxed);
  if (interrupted_) throw Error("interrupted");
}

void Progress::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        advance(0);
        task(i);
      } catch (...) {
        errors[i] = std::current_exception();
        next = count;
      }
    }
  };

  // The tasks mostly wait for storage, so even a small machine gets several threads.
  const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 4U, 16U);
  std::vector<std::future<void>> workers;  // they join when destroyed
  bool shown = false;
  const auto erase_line = [&] { std::fputs(shown ? "\r\033[K" : "", stderr); };
  try {
    while (workers.size() < std::min(threads, count)) {
      workers.push_back(std::async(std::launch::async, work));
    }
    int ticks = 0;
    for (const std::future<void>& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        if (poll_for_interrupt) poll_for_interrupt();
        if (++ticks < 5 || isatty(STDERR_FILENO) == 0) continue;
        const auto percent = std::min<std::uint64_t>(100 * done_ / (total_ + 1), 99);
        std::fprintf(stderr, "\rpinfeed: %s: %d%%", title_.c_str(), static_cast<int>(percent));
        shown = true;
      }
    }
  } catch (...) {
    interrupted_ = true;
    erase_line();
    throw;
  }
  erase_line();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace pinfeed::detail
