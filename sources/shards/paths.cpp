#include "sources/shards/paths.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iomanip>
#include <memory>
#include <utility>

#include "core/messages/warnings.h"
#include "core/spelling/lower.h"
#include "core/spelling/number.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/local/read_file.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kMostShards = 1'000'000;

/// The texts that "008..011" or "a,b" stands for between braces. Empty if `body` is neither.
std::vector<std::string> brace_choices(std::string_view body) {
  std::vector<std::string> choices;
  if (const std::size_t dots = body.find(".."); dots != body.npos) {
    const std::string_view from = body.substr(0, dots);
    const std::string_view to = body.substr(dots + 2);
    const auto first = spelled_number<std::uint32_t>(from);
    const auto last = spelled_number<std::uint32_t>(to);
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

[[noreturn]] void refuse_folder_without_shards(const std::string& folder) {
  throw SourceError(text("no file in the folder ", folder,
                         " is named like a shard; give a pattern, such as 'folder/*/train-*'"));
}

/// glob would treat ** as *, and silently miss the files more than one level down.
void refuse_double_star(const std::string& pattern) {
  if (pattern.find("**") == pattern.npos) return;
  throw SourceError(text(pattern, ": ** is not supported; write */ for each level of folders, ",
                         "or pass a list of the files"));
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
  if (found.empty()) refuse_folder_without_shards(folder);
  return found;
}

std::vector<std::string> shards_matching(const std::string& pattern) {
  refuse_double_star(pattern);
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  // The callback takes no context, and a warning may throw, which C code must not see.
  static thread_local std::vector<std::string> closed_folders;
  const auto note = [](const char* folder, int error) {
    if (error == EACCES) closed_folders.emplace_back(folder);
    return 0;
  };
  glob(pattern.c_str(), GLOB_NOSORT | GLOB_MARK, note, &matches);  // NOLINT(*-mt-unsafe)
  for (const std::string& folder : std::exchange(closed_folders, {})) {
    warn(text("any shards in ", folder, " are left out: there is no permission to read it"));
  }
  std::vector<std::string> found(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::erase_if(found, [](const std::string& path) { return path.ends_with('/'); });
  if (found.empty()) throw SourceError(text("no file matches ", pattern));
  return found;
}

/// The files at a URL of a store that can list. A name without wildcards is a file if it is named
/// like a shard, or if no folder has that name.
std::vector<std::string> shards_at_url(const Store& store, const std::string& url,
                                       bool (*is_shard)(std::string_view)) {
  const auto file_name = [](std::string_view path) {
    return lower(path.substr(path.rfind('/') + 1));
  };
  const std::size_t wildcard = url.find_first_of("*?[", url.find("://") + 3);
  if (wildcard == url.npos && is_shard(file_name(url))) return {url};
  std::vector<std::string> found;
  if (wildcard == url.npos) {
    const std::string folder = path_under(url, "");
    const std::vector<ListedFile> files = store.list(folder, Remote::Depth::one_level);
    if (files.empty() && !url.ends_with('/')) return {url};
    for (const ListedFile& file : files) {
      const std::string name = file_name(file.name);
      if (!name.empty() && !name.starts_with('.') && is_shard(name))
        found.push_back(folder + file.name);
    }
    if (found.empty()) refuse_folder_without_shards(shown_path(url));
    return found;
  }
  refuse_double_star(shown_path(url));
  const std::string folder = url.substr(0, url.rfind('/', wildcard) + 1);
  const std::string pattern = url.substr(folder.size());
  const bool is_deep = pattern.find('/') != pattern.npos;
  for (const ListedFile& file :
       store.list(folder, is_deep ? Remote::Depth::all : Remote::Depth::one_level)) {
    if (file.name == pattern) return {url};  // an object's name may itself hold wildcards
    if (fnmatch(pattern.c_str(), file.name.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0 &&
        !file.name.ends_with('/')) {
      found.push_back(folder + file.name);
    }
  }
  if (found.empty()) throw SourceError(text("no file matches ", shown_path(url)));
  return found;
}

/// A plain server cannot list its files.
void require_one_file(const std::string& url) {
  const std::string shown = shown_path(url);
  if (shown.find('*') == shown.npos && !shown.ends_with('/')) return;
  throw SourceError(text(shown,
                         ": a web server cannot list its files, so wildcards and folders do ",
                         "not work; name the shards with braces, as in 'train-{000..146}.tar'"));
}

}  // namespace

std::vector<std::string> expand_shards(const Store& store, const std::vector<std::string>& patterns,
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
    } else if (pattern.starts_with("pipe:")) {
      throw SourceError(
          "pipe: commands are not supported, as shards are read in any order; give "
          "the shards' URL or path itself");
    } else {
      expand_braces(pattern, names);
    }
  }
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    std::vector<std::string> found{name};
    const auto status = std::filesystem::status(name, unknown);
    if (is_http(name)) {
      require_one_file(name);
    } else if (is_url(name)) {
      found = shards_at_url(store, name, is_shard);
    } else if (is_directory(status)) {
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
