#pragma once

#include <any>
#include <map>
#include <type_traits>

#include "pinfeed/source.h"

namespace pinfeed::detail {

/// Memoizes calls to sources' methods, for as long as the outermost SourceMemo on this thread
/// lives. A digest or the labels take a pass over a whole source, and a Concat of many subsets of
/// that source would otherwise make one pass for each.
class SourceMemo {
 public:
  SourceMemo() : is_outermost_(shared_ == nullptr) {
    if (is_outermost_) shared_ = &own_;
  }
  SourceMemo(const SourceMemo&) = delete;
  SourceMemo& operator=(const SourceMemo&) = delete;
  ~SourceMemo() {
    if (is_outermost_) shared_ = nullptr;
  }

  /// The result of `Method`, which is a method of Source that takes no argument.
  template <auto Method>
  const auto& of(const Source& source) const {
    static char tag;  // its address identifies the method
    std::any& result = (*shared_)[&source][&tag];
    if (!result.has_value()) result = (source.*Method)();
    return std::any_cast<const std::invoke_result_t<decltype(Method), const Source&>&>(result);
  }

 private:
  using Table = std::map<const Source*, std::map<const char*, std::any>>;

  inline static thread_local Table* shared_ = nullptr;
  Table own_;
  bool is_outermost_;
};

/// `source`, or if it is a subset, the source whose classes and columns it has.
const Source& whole_of(const Source& source);

}  // namespace pinfeed::detail
