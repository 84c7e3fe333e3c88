#include "pinfeed/types.h"

#include <array>

namespace pinfeed {
namespace {

struct DTypeFacts {
  std::string_view name;
  std::size_t size;
};

constexpr std::array<DTypeFacts, 7> kDTypes{{{"uint8", 1},
                                             {"float32", 4},
                                             {"float16", 2},
                                             {"bfloat16", 2},
                                             {"int32", 4},
                                             {"int64", 8},
                                             {"bool", 1}}};

}  // namespace

std::size_t size_of(DType dtype) { return kDTypes.at(static_cast<std::size_t>(dtype)).size; }

std::string_view name_of(DType dtype) { return kDTypes.at(static_cast<std::size_t>(dtype)).name; }

}  // namespace pinfeed
