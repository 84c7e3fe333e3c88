#include "sources/shards/paths.h"

#include <glob.h>

#include <charconv>
#include <filesystem>
#include <iomanip>
#include <memory>

#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/lower.h"
#include "storage/read_file.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kMostShards = 1'000'000;

std::optional<std::uint64_t> brace_bound(std::string_view digits) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end()) return {};
  return value;
}

/// What "008..011" or "a,b" stands for. Empty if it is neither.
std::vector<std::string> brace_choices(std::string_view body) {
  std::vector<std::string> choices;
  if (const std::size_t dots = body.find(".."); dots != body.npos) {
    const std::string_view from = body.substr(0, dots);
    const std::string_view to = body.substr(dots + 2);
    const auto first = brace_bound(from);
    const auto last = brace_bound(to);
    if (first && last) {
      const auto pads = [](std::string_view bound) { return bound.size() > 1 && bound[0] == '0'; };
      const int width = pads(from) || pads(to) ? std::max(from.size(), to.size()) : 0;
      for (auto i = *first; choices.size() <= kMostShards; *first < *last ? ++i : --i) {
        choices.push_back(text(std::setfill('0'), std::setw(width), i));
        if (i == *last) break;
      }
      return choices;
    }
  }
  choices.emplace_back();
  int depth = 0;
  for (const char c : body) {
    depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (c == ',' && depth == 0) {
      choices.emplace_back();
    } else {
      choices.back().push_back(c);
    }
  }
  if (choices.size() == 1) choices.clear();
  return choices;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each pair of braces
void expand_braces(const std::string& pattern, std::vector<std::string>& out) {
  for (auto open = pattern.find('{'); open != pattern.npos; open = pattern.find('{', open + 1)) {
    std::size_t close = open;
    for (int depth = 1; depth > 0 && ++close < pattern.size();) {
      depth += static_cast<int>(pattern[close] == '{') - static_cast<int>(pattern[close] == '}');
    }
    if (close == pattern.size()) continue;
    const auto choices = brace_choices(pattern.substr(open + 1, close - open - 1));
    for (const std::string& choice : choices) {
      expand_braces(std::string(pattern).replace(open, close + 1 - open, choice), out);
    }
    if (!choices.empty()) return;
  }
  if (out.size() == kMostShards) {
    throw std::invalid_argument(text("the braces name more than ", kMostShards, " shards"));
  }
  out.push_back(pattern);
}

std::vector<std::string> shards_in_folder(const std::string& folder,
                                          bool (*is_shard)(std::string_view)) {
  std::vector<std::string> found;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = lower(entry.path().filename().string());
      if (!name.starts_with('.') && is_shard(name) && !entry.is_directory()) {
        found.push_back(entry.path().string());
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw SourceError(text("cannot read the folder ", folder, ": ", error.code().message()));
  }
  if (found.empty()) {
    throw SourceError(text("no file in the folder ", folder,
                           " is named like a shard; give a pattern, such as 'folder/*/train-*'"));
  }
  return found;
}

std::vector<std::string> shards_matching(const std::string& pattern) {
  if (pattern.find("**") != pattern.npos) {  // glob() would look one level down, and miss the rest
    throw SourceError(text(pattern, ": ** is not supported; write */ for each level of folders, ",
                           "or pass a list of the files"));
  }
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  glob(pattern.c_str(), GLOB_NOSORT | GLOB_MARK, nullptr, &matches);  // NOLINT(*-mt-unsafe)
  std::vector<std::string> found(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::erase_if(found, [](const std::string& path) { return path.ends_with('/'); });
  if (found.empty()) throw SourceError(text("no file matches ", pattern));
  return found;
}

}  // namespace

std::vector<std::string> expand_shards(const std::vector<std::string>& patterns,
                                       bool (*is_shard)(std::string_view name)) {
  if (patterns.empty()) throw std::invalid_argument("the list of shards is empty");
  std::error_code unknown;  // the cause is reported when the shard is opened
  std::vector<std::string> names;
  for (const std::string& pattern : patterns) {
    if (pattern.empty() || pattern.find('\0') != pattern.npos) {
      throw std::invalid_argument("a shard's path is empty or holds a null character");
    }
    if (std::filesystem::exists(pattern, unknown)) {
      names.push_back(pattern);
    } else if (pattern.starts_with("pipe:") || is_url(pattern)) {
      throw SourceError(text(pattern, ": URLs and pipe: commands are not supported, as shards are ",
                             "read in any order; download or mount them, and give a local path"));
    } else {
      expand_braces(pattern, names);
    }
  }
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    std::vector<std::string> found{name};
    const auto status = std::filesystem::status(name, unknown);
    if (is_directory(status)) {
      found = shards_in_folder(name, is_shard);
    } else if (!exists(status) && name.find_first_of("*?[") != name.npos) {
      found = shards_matching(name);
    }
    std::ranges::sort(found);
    paths.insert(paths.end(), found.begin(), found.end());
  }
  return paths;
}

}  // namespace pinfeed::detail
