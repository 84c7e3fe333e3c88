#include "core/system/machine.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace pinfeed::detail {
namespace {

/// From a file whose lines are each a name and a number. 0 if it has no such line.
std::size_t named_number(const std::filesystem::path& path, std::string_view wanted) {
  std::ifstream file(path);
  std::string name;
  for (std::size_t number = 0; file >> name >> number;) {
    if (name == wanted) return number;
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return 0;
}

}  // namespace

std::vector<std::filesystem::path> control_groups() {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // id:controllers:/path
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(":/", first + 1);
    if (second == std::string::npos) continue;
    std::filesystem::path group = "/sys/fs/cgroup/" + line.substr(first + 1, second - first - 1);
    folders.push_back(group);
    for (const auto& part : std::filesystem::path(line.substr(second + 2))) {
      folders.push_back(group /= part);
    }
  }
  return folders;
}

std::size_t available_memory() {
  std::size_t available = 1024 * named_number("/proc/meminfo", "MemAvailable:");
  for (const std::filesystem::path& group : control_groups()) {
    const bool is_version_2 = exists(group / "memory.max");
    std::size_t limit = 0;
    std::size_t used = 0;
    std::ifstream(group / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")) >> limit;
    std::ifstream(group / (is_version_2 ? "memory.current" : "memory.usage_in_bytes")) >> used;
    if (limit == 0) continue;  // it reads "max", or is not there
    for (const std::string files : {"active_file", "inactive_file"}) {
      used -= std::min(
          used, named_number(group / "memory.stat", is_version_2 ? files : "total_" + files));
    }
    available = std::min(available, limit - std::min(limit, used));
  }
  return available;
}

}  // namespace pinfeed::detail
