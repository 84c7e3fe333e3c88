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
  /// Absolute, and ends in a slash.
  const std::string& root() const { return root_; }

  /// With the template, and without the root.
  std::string completed(std::string_view listed) const;
  std::string path(std::string_view listed) const { return path_from(root_, completed(listed)); }
  /// For messages. It has no credentials.
  std::string name(std::string_view listed) const;

  /// Where the file is if another system spelled its separators or accents. Nothing if there is no
  /// file at any other spelling.
  std::optional<std::string> respelled(std::string_view listed) const;
  /// The path that reading will succeed with, if any does.
  std::string found_path(std::string_view listed) const;

  /// Looks for them all at once, under any spelling.
  std::vector<Store::Probe> probe(const std::vector<std::string_view>& listed) const;

 private:
  /// Empty for most paths.
  std::vector<std::string> other_spellings(std::string_view listed) const;

  std::string given_root_;
  std::string root_;  // absolute, so that a change of working folder does no harm
  std::string template_;
  Store store_;
};

}  // namespace pinfeed::detail::listing
