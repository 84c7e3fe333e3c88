#pragma once

#include <utility>

namespace pinfeed::detail {

/// Runs a function, which does not throw, when its scope ends in any way.
template <class Function>
class Finally {
 public:
  explicit Finally(Function function) : function_(std::move(function)) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { function_(); }

 private:
  Function function_;
};

}  // namespace pinfeed::detail
