// The path of a sample's file is local or a URL, and either may lead on into a zip archive:
// "data.zip/cat/1.jpg". Hugging Face spells that "zip://cat/1.jpg::data.zip". Nothing here does
// I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/url.h"

namespace pinfeed::detail {

struct ZipPath {
  std::string archive;
  /// Not encoded.
  std::string member;
};

/// The two parts of "zip://member::archive". Nothing for any other path.
std::optional<ZipPath> split_zip_url(std::string_view path);

/// The ways in which `path` could lead into an archive, outermost first. Only storage can tell,
/// because a folder's name may end in ".zip" too.
std::vector<ZipPath> possible_zip_paths(std::string_view path);

/// Where `path` leads from `folder`: to itself, if it is absolute or a URL. A relative path is
/// literal, except that "." and ".." work in a URL as they do on a disk.
std::string path_from(std::string_view folder, std::string_view path);

/// The file in `folder` that a listing of that folder calls `name`, whatever that looks like.
std::string listed_path(std::string_view folder, std::string_view name);

/// A folder's path as it is from any working folder, with a slash after its last name.
std::string absolute_folder(std::string_view folder);

/// The folder that a file lies in. That of a URL has no query.
std::string folder_of_file(std::string_view path);

/// As shown_path, also for a "zip://" path whose archive is a URL.
std::string shown_file(std::string_view path);

/// What the caches know an absolute path by. It has no credentials.
std::string file_identity(std::string_view path);

/// The path with its names spelled as they would be on a disk.
std::string spelled_as_on_disk(std::string_view path);

/// Without "." and "..", and with no slash first or twice.
std::string without_dots(std::string_view relative);

}  // namespace pinfeed::detail
