#include "sources/listing/file_finder.h"

#include <algorithm>
#include <utility>

#include "core/spelling/unicode.h"

namespace pinfeed::detail::listing {

FileFinder::FileFinder(std::string root, std::string path_template, const Storage& storage)
    : given_root_(std::move(root)),
      root_(absolute_folder(given_root_)),
      template_(std::move(path_template)),
      store_(storage) {}

std::string FileFinder::completed(std::string_view listed) const {
  if (template_ == "{}") return std::string(listed);
  const std::string id = is_http(template_) ? percent_encoded(listed, "/") : std::string(listed);
  std::string path = template_;
  for (std::size_t at = 0; (at = path.find("{}", at)) != path.npos; at += id.size()) {
    path.replace(at, 2, id);
  }
  return path;
}

std::string FileFinder::name(std::string_view listed) const {
  return shown_file(path_from(given_root_, completed(listed)));
}

std::optional<std::string> FileFinder::respelled(std::string_view listed) const {
  const std::vector<std::string> paths = other_spellings(listed);
  const std::vector<Store::Probe> probes = store_.probe(paths);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (probes[i].size) return paths[i];
  }
  return {};
}

std::string FileFinder::found_path(std::string_view listed) const {
  std::string as_listed = path(listed);
  if (other_spellings(listed).empty() || store_.probe({as_listed}).front().size) return as_listed;
  return respelled(listed).value_or(as_listed);
}

std::vector<Store::Probe> FileFinder::probe(const std::vector<std::string_view>& listed) const {
  std::vector<std::string> paths;
  std::vector<std::size_t> owners;  // for each path, its place in `listed`
  for (std::size_t i = 0; i < listed.size(); ++i) {
    paths.push_back(path(listed[i]));
    std::ranges::move(other_spellings(listed[i]), std::back_inserter(paths));
    owners.resize(paths.size(), i);
  }
  const std::vector<Store::Probe> of_paths = store_.probe(paths);
  std::vector<Store::Probe> probes(listed.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const bool is_first = i == 0 || owners[i] != owners[i - 1];
    if (is_first || (of_paths[i].size && !probes[owners[i]].size)) probes[owners[i]] = of_paths[i];
  }
  return probes;
}

std::vector<std::string> FileFinder::other_spellings(std::string_view listed) const {
  if (std::ranges::none_of(listed, [](unsigned char c) { return c == '\\' || c >= 0x80; })) {
    return {};
  }
  std::string slashed(listed);
  std::ranges::replace(slashed, '\\', '/');
  std::vector<std::string> paths;
  for (const std::string& other : {slashed, composed(slashed), decomposed(slashed)}) {
    if (other != listed && std::ranges::count(paths, path(other)) == 0)
      paths.push_back(path(other));
  }
  return paths;
}

}  // namespace pinfeed::detail::listing
