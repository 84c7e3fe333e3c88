#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pinfeed/tensor.h"

namespace pinfeed {

/// One step's data. It is complete when it is handed over, and may outlive its loader.
struct Batch {
  struct Field {
    std::string name;
    std::variant<Tensor, std::vector<std::string>> value;
  };

  /// In the order of LoaderOptions::fields, but for those that are in `lists`.
  std::vector<Field> fields;
  /// How many samples it holds, padding included.
  std::size_t size = 0;
  /// The fields that have a tensor for each sample: boxes and what goes with them, and all pictures
  /// under Unequal::list.
  std::map<std::string, std::vector<Tensor>, std::less<>> lists{};

  /// These throw std::invalid_argument if there is no such field of that kind.
  const Tensor& operator[](std::string_view name) const;
  const std::vector<std::string>& text(std::string_view name) const;
  const std::vector<Tensor>& list(std::string_view name) const;
};

}  // namespace pinfeed
