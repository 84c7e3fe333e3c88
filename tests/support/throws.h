#pragma once

#include <gtest/gtest.h>

#include <string_view>

namespace pinfeed::test {

/// Whether `action` throws an `Exception` whose message holds `words`.
template <class Exception, class Action>
testing::AssertionResult throws(std::string_view words, Action action) {
  try {
    action();
  } catch (const Exception& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << '"' << error.what() << "\" lacks \"" << words << '"';
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace pinfeed::test
