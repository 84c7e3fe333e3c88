// What this process may use of the machine.
#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace pinfeed::detail {

/// The folders of this process's cgroups, and of their ancestors.
std::vector<std::filesystem::path> control_groups();

/// The memory that it could take now, within its cgroups' limits. Cached files count as free.
std::size_t available_memory();

}  // namespace pinfeed::detail
