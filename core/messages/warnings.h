// What the library says to the user when nothing has failed. Control characters are escaped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pinfeed::detail {

/// Writes a line on standard error.
void tell(std::string_view message);

/// Says that a result may not be what the user meant. The message goes to this thread's newest
/// HeldWarnings, or else to the handler.
void warn(std::string_view message);

/// The handler is `tell`, until a language's bindings put their own in its place. It may throw.
void set_warning_handler(void (*handler)(std::string_view));

/// While it lives, it adds this thread's warnings to `into`, so that its owner can say which sample
/// they are about, and give each once.
class HeldWarnings {
 public:
  explicit HeldWarnings(std::vector<std::string>& into);
  HeldWarnings(const HeldWarnings&) = delete;
  HeldWarnings& operator=(const HeldWarnings&) = delete;
  ~HeldWarnings();

 private:
  std::vector<std::string>* outer_;
};

/// A warning that came up while one sample was read or decoded, as the user gets it.
std::string warning_about(std::string_view sample, std::string_view message);

}  // namespace pinfeed::detail
