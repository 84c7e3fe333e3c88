#include "storage/file_path.h"

#include <algorithm>
#include <filesystem>

#include "core/spelling/lower.h"

namespace pinfeed::detail {
namespace {

constexpr std::string_view kZipScheme = "zip://";

std::string zip_url(std::string_view member, std::string_view archive) {
  return std::string(kZipScheme).append(member).append("::").append(archive);
}

/// Where the host or the bucket ends, and 0 for a local path.
std::size_t end_of_host(std::string_view path) {
  return is_url(path) ? std::min(path.find('/', path.find("://") + 3), path.size()) : 0;
}

std::string url_from(std::string_view folder, std::string_view relative) {
  if (relative.find("./") == relative.npos) return path_under(folder, relative);
  const std::string plain = without_dots(relative);
  std::string_view rest = plain;
  std::string_view base = folder.substr(0, start_of_query(folder));
  const std::string_view query = folder.substr(base.size());
  if (base.ends_with('/')) base.remove_suffix(1);
  for (; rest.starts_with("../") && base.size() > end_of_host(base); rest.remove_prefix(3)) {
    base = base.substr(0, base.rfind('/'));
  }
  return path_under(std::string(base).append(query), rest);
}

std::string plain_path_from(std::string_view folder, std::string_view path) {
  if (path.starts_with('/') || is_url(path)) return std::string(path);
  return is_url(folder) ? url_from(folder, path) : path_under(folder, path);
}

}  // namespace

std::optional<ZipPath> split_zip_url(std::string_view path) {
  if (!path.starts_with(kZipScheme)) return {};
  path.remove_prefix(kZipScheme.size());
  const std::size_t middle = path.find("::");
  if (middle == path.npos) return {};
  return ZipPath{std::string(path.substr(middle + 2)), std::string(path.substr(0, middle))};
}

std::vector<ZipPath> possible_zip_paths(std::string_view path) {
  if (auto parts = split_zip_url(path)) return {std::move(*parts)};
  constexpr std::string_view kMark = ".zip/";
  const std::string_view names = path.substr(0, start_of_query(path));
  std::vector<ZipPath> found;
  for (std::size_t dot = end_of_host(names); (dot = names.find('.', dot)) != names.npos; ++dot) {
    if (lower(names.substr(dot, kMark.size())) != kMark) continue;
    const std::string_view member = names.substr(dot + kMark.size());
    found.push_back(
        {std::string(names.substr(0, dot + kMark.size() - 1)).append(path.substr(names.size())),
         is_http(path) ? percent_decoded(member) : std::string(member)});
  }
  return found;
}

std::string path_from(std::string_view folder, std::string_view path) {
  if (const auto parts = split_zip_url(path)) {
    return zip_url(parts->member, plain_path_from(folder, parts->archive));
  }
  if (split_zip_url(folder) && !path.starts_with('/') && !is_url(path)) {
    return listed_path(folder, path);
  }
  return plain_path_from(folder, path);
}

std::string listed_path(std::string_view folder, std::string_view name) {
  const auto parts = split_zip_url(folder);
  return parts ? zip_url(path_under(parts->member, name), parts->archive)
               : path_under(folder, name);
}

std::string absolute_folder(std::string_view folder) {
  const auto absolute = [](std::string_view path) {
    return is_url(path) ? std::string(path)
                        : std::filesystem::absolute(path.empty() ? "." : path).string();
  };
  const auto parts = split_zip_url(folder);
  return listed_path(parts ? zip_url(parts->member, absolute(parts->archive)) : absolute(folder),
                     "");
}

std::string folder_of_file(std::string_view path) {
  if (const auto parts = split_zip_url(path)) {
    return zip_url(parts->member.substr(0, parts->member.rfind('/') + 1), parts->archive);
  }
  return is_url(path) ? folder_of_url(path) : std::filesystem::path(path).parent_path().string();
}

std::string shown_file(std::string_view path) {
  const auto parts = split_zip_url(path);
  return parts ? zip_url(parts->member, shown_path(parts->archive)) : shown_path(path);
}

std::string file_identity(std::string_view path) {
  const auto parts = split_zip_url(path);
  return parts ? url_identity(parts->archive) + "/" + parts->member : url_identity(path);
}

std::string spelled_as_on_disk(std::string_view path) {
  if (!is_url(path)) return std::string(path);
  return is_http(path) ? percent_decoded(file_identity(path)) : file_identity(path);
}

std::string without_dots(std::string_view relative) {
  relative.remove_prefix(std::min(relative.find_first_not_of('/'), relative.size()));
  if (relative.find("./") == relative.npos && relative.find("//") == relative.npos) {
    return std::string(relative);
  }
  const std::string plain = std::filesystem::path(relative).lexically_normal();
  return plain == "." ? "" : plain;
}

}  // namespace pinfeed::detail
