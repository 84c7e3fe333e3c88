#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/store.h"

namespace pinfeed::detail::listing {

/// Turns what a listing says into the path or URL of a file.
class FileFinder {
 public:
  FileFinder(std::string root, std::string path_template, const Storage& storage);

  const Store& store() const { return store_; }
  /// The folder that listed paths start in. It is absolute, and ends in a slash.
  const std::string& root() const { return root_; }

  /// The listed text put into the path template. The root is not added.
  std::string completed(std::string_view listed) const;
  std::string path(std::string_view listed) const { return path_from(root_, completed(listed)); }
  /// The file's name for messages, without any credentials.
  std::string name(std::string_view listed) const;

  /// The file's path if the listing came from a system that spells separators or accents another
  /// way. Nothing if there is no file at any other spelling.
  std::optional<std::string> respelled(std::string_view listed) const;
  /// The path that reading will succeed with, if any does.
  std::string found_path(std::string_view listed) const;

  /// Looks for all the listed files at once, under any spelling.
  std::vector<Store::Probe> probe(const std::vector<std::string_view>& listed) const;

 private:
  /// The path with slashes for backslashes, and in Unicode's composed and decomposed forms. It
  /// leaves out the listed spelling, so it is empty for most paths.
  std::vector<std::string> other_spellings(std::string_view listed) const;

  std::string given_root_;
  std::string root_;  // absolute, so that a change of working folder does no harm
  std::string template_;
  Store store_;
};

}  // namespace pinfeed::detail::listing
