#include "benchmark/progress_bar.h"

#include <unistd.h>

#include <cstdio>

namespace pinfeed::bench {
namespace {

constexpr const char* kEraseLine = "\r\033[K";
constexpr std::size_t kWidth = 30;

}  // namespace

ProgressBar::ProgressBar() : visible_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::show(double share, const std::string& label) {
  if (!visible_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  std::string bar(static_cast<std::size_t>(share * kWidth), '#');
  bar.resize(kWidth, '.');
  std::fprintf(stderr, "%s[%s] %3.0f%% %s", kEraseLine, bar.c_str(), share * 100, label.c_str());
}

}  // namespace pinfeed::bench
