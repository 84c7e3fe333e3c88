#pragma once

#include <bit>

#include "core/hashing/digest.h"
#include "pinfeed/sample.h"

namespace pinfeed::detail {

inline void add_value(Digest& digest, const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    digest.add(static_cast<std::uint64_t>(*integer));
  } else if (const auto* number = std::get_if<double>(&value)) {
    digest.add(std::bit_cast<std::uint64_t>(*number));
  } else if (const auto* row = std::get_if<std::vector<float>>(&value)) {
    for (const float each : *row) digest.add(std::bit_cast<std::uint32_t>(each));
  } else {
    digest.add(std::get<std::string>(value));
  }
}

}  // namespace pinfeed::detail
