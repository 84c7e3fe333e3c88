#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "device/backend.h"

namespace pinfeed::detail {

/// Compiles kernel text, after the prelude.
std::shared_ptr<Program> build_program(const Device& device, std::string_view source);

/// One kernel of a program. One thread uses it at a time.
class Kernel {
 public:
  Kernel(const Program& program, const std::string& name) : entry_(program.entry(name)) {}

  std::size_t group_size() const { return std::min<std::size_t>(256, entry_->max_group_size()); }

  template <class... Arguments>
  void launch(Stream& stream, std::size_t groups_x, std::size_t groups_y,
              const Arguments&... arguments) {
    unsigned index = 0;
    (entry_->bind(index++, arguments), ...);
    stream.launch(*entry_, {group_size(), groups_x, groups_y});
  }

 private:
  std::unique_ptr<Entry> entry_;
};

}  // namespace pinfeed::detail
