#include "core/messages/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

ProgressLine::ProgressLine(std::chrono::milliseconds delay)
    : visible_(isatty(STDERR_FILENO) != 0), next_draw_(std::chrono::steady_clock::now() + delay) {}

void ProgressLine::show(double share, std::string_view label) {
  constexpr int kCells = 24;
  if (on_progress) on_progress();
  if (!visible_ || std::chrono::steady_clock::now() < next_draw_) return;
  next_draw_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  share = std::clamp(share, 0.0, 1.0);
  std::string bar(static_cast<std::size_t>(share * kCells), '#');
  bar.resize(kCells, '.');
  const std::string line = text("[", bar, "] ", static_cast<int>(share * 100), "% ", label);
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int columns = window.ws_col != 0 ? window.ws_col : 80;
  std::fprintf(stderr, "\r\033[K%.*s", columns - 1,
               line.c_str());  // a wrapped line cannot be erased
  drawn_ = true;
}

void ProgressLine::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

void Progress::advance(std::uint64_t amount) {
  done_.fetch_add(amount, std::memory_order_relaxed);
  if (interrupted_) throw Error("interrupted");
}

void Progress::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    on_progress = [this] { advance(0); };  // so that an interruption ends a task's waits too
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
  ProgressLine line(std::chrono::milliseconds(500));
  try {
    while (workers.size() < std::min(threads, count)) {
      workers.push_back(std::async(std::launch::async, work));
    }
    for (const std::future<void>& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        line.show(static_cast<double>(done_) / static_cast<double>(total_ + 1),
                  "pinfeed: " + title_);
      }
    }
  } catch (...) {
    interrupted_ = true;
    throw;
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace pinfeed::detail
