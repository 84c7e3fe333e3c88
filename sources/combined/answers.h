#pragma once

#include <any>
#include <map>
#include <type_traits>

#include "pinfeed/source.h"

namespace pinfeed::detail {

/// Remembers what sources have answered, for as long as the outermost one on this thread lives. A
/// digest or the labels take a pass over a whole source, and a union of many subsets of that source
/// would otherwise make one pass for each.
class Answers {
 public:
  Answers() : is_outermost_(shared_ == nullptr) {
    if (is_outermost_) shared_ = &own_;
  }
  Answers(const Answers&) = delete;
  Answers& operator=(const Answers&) = delete;
  ~Answers() {
    if (is_outermost_) shared_ = nullptr;
  }

  /// `Question` is a method of Source that takes no argument.
  template <auto Question>
  const auto& of(const Source& source) const {
    static char tag;  // its address stands for the question
    std::any& answer = (*shared_)[&source][&tag];
    if (!answer.has_value()) answer = (source.*Question)();
    return std::any_cast<const std::invoke_result_t<decltype(Question), const Source&>&>(answer);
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
