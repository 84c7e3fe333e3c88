#include "core/messages/warnings.h"

#include <atomic>
#include <cstdio>
#include <utility>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

std::atomic<void (*)(std::string_view)> warning_handler = tell;
thread_local std::vector<std::string>* held_warnings = nullptr;

}  // namespace

void tell(std::string_view message) {
  std::fprintf(stderr, "pinfeed: %s\n", printable(message).c_str());
}

void warn(std::string_view message) {
  if (held_warnings != nullptr) {
    held_warnings->push_back(printable(message));
  } else {
    warning_handler.load()(printable(message));
  }
}

void set_warning_handler(void (*handler)(std::string_view)) { warning_handler = handler; }

HeldWarnings::HeldWarnings(std::vector<std::string>& into)
    : outer_(std::exchange(held_warnings, &into)) {}

HeldWarnings::~HeldWarnings() { held_warnings = outer_; }

std::string warning_about(std::string_view sample, std::string_view message) {
  return text(printable(sample), ": ", message, " (this is said once, of the first such sample)");
}

}  // namespace pinfeed::detail
