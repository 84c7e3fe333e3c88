// A sample's companions and objects, as a cache entry holds them. Companions stay as their files.
#pragma once

#include <string>

#include "pinfeed/sample.h"
#include "sources/index/encoding.h"

namespace pinfeed::detail {

bool has_targets(const Sample& sample);
void put_targets(std::string& out, const Sample& sample);
void take_targets(IndexCursor& cursor, Sample& sample);

}  // namespace pinfeed::detail
