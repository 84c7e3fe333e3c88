#include "benchmark/process_tree.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>

namespace pinfeed::bench {
namespace {

std::ifstream open_proc(pid_t pid, const std::string& file) {
  return std::ifstream("/proc/" + std::to_string(pid) + "/" + file);
}

struct Stat {
  pid_t parent = 0;
  double cpu_seconds = 0;
};

/// Zeros if the process has gone.
Stat stat_of(pid_t pid) {
  std::string line;
  std::getline(open_proc(pid, "stat"), line);
  // The command's name may hold spaces and brackets, so fields are counted from its end.
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  constexpr std::size_t kParent = 1, kUser = 11, kSystem = 12;
  if (fields.size() <= kSystem) return {};
  const double ticks = std::stod(fields[kUser]) + std::stod(fields[kSystem]);
  return {std::stoi(fields[kParent]), ticks / static_cast<double>(sysconf(_SC_CLK_TCK))};
}

/// Reads a line such as "VmRSS:  1692 kB". 0 if there is none.
std::size_t bytes_in(pid_t pid, const std::string& file, const std::string& key) {
  std::ifstream lines = open_proc(pid, file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) * 1024;
  }
  return 0;
}

/// Each shared page is divided among its users, where the kernel can tell. Mapped files are left
/// out: they are the page cache, which a loader that reads its files uses as much of, unseen.
std::size_t present_bytes(pid_t pid) {
  const std::size_t proportional = bytes_in(pid, "smaps_rollup", "Pss:");
  const auto less = [](std::size_t all, std::size_t files) { return all - std::min(all, files); };
  if (proportional > 0) return less(proportional, bytes_in(pid, "smaps_rollup", "Pss_File:"));
  return less(bytes_in(pid, "status", "VmRSS:"), bytes_in(pid, "status", "RssFile:"));
}

/// The kernel's high-water mark misses no peak and, unlike sampling, disturbs no timing.
std::size_t bytes_freed_since_peak(pid_t pid) {
  const std::size_t resident = bytes_in(pid, "status", "VmRSS:");
  return std::max(bytes_in(pid, "status", "VmHWM:"), resident) - resident;
}

}  // namespace

ProcessTree::ProcessTree() {
#ifdef __GLIBC__
  malloc_trim(0);  // or this round would live, uncounted, on what the last one freed
#endif
  std::ofstream clear_refs("/proc/self/clear_refs");
  peak_was_reset_ = (clear_refs << "5" << std::flush).good();  // 5 resets VmHWM: see proc(5)
  idle_bytes_ = present_bytes(getpid());
  find_workers();  // one that outlived another row is no part of what this round adds
  for (const pid_t worker : workers_) idle_bytes_ += present_bytes(worker);
}

void ProcessTree::find_workers() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    const pid_t pid = std::stoi(name);
    children.emplace(stat_of(pid).parent, pid);
  }
  std::vector<pid_t> family{getpid()};
  for (std::size_t i = 0; i < family.size(); ++i) {
    const auto [first, last] = children.equal_range(family[i]);
    for (auto child = first; child != last; ++child) family.push_back(child->second);
  }
  workers_.assign(family.begin() + 1, family.end());
}

double ProcessTree::cpu_seconds() const {
  double seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  for (const pid_t worker : workers_) seconds += stat_of(worker).cpu_seconds;
  return seconds;
}

std::size_t ProcessTree::peak_bytes() const {
  std::size_t bytes = present_bytes(getpid());
  if (peak_was_reset_) bytes += bytes_freed_since_peak(getpid());
  for (const pid_t worker : workers_) {
    bytes += present_bytes(worker) + bytes_freed_since_peak(worker);
  }
  return bytes;
}

}  // namespace pinfeed::bench
