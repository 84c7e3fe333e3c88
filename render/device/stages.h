#pragma once

#include <span>
#include <vector>

#include "render/device/view_passes.h"

namespace pinfeed::detail {

/// The k-th pass of every row that has one, by the kernel that runs it.
struct Stage {
  WorkList resize;
  WorkList count_levels;
  WorkList make_tables;
  WorkList effects;
};

/// Gives each row of one view its share of a work area of `work_bytes`, and writes the stages' work
/// lists. Rows that do not fit together go in waves, which use the area one after another.
std::vector<Stage> write_stages(std::span<const PackedView> rows, std::size_t work_bytes,
                                std::span<std::byte> slot, ListWriter& writer);

}  // namespace pinfeed::detail
