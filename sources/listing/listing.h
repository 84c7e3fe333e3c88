#pragma once

#include <map>

#include "sources/listing/label_column.h"

namespace pinfeed::detail::listing {

/// What a FileList keeps.
struct Listing {
  Texts paths;              ///< as listed, without the template and the root
  std::string path_column;  ///< the name under which `paths` is a column too, if any
  std::optional<LabelColumn> labels;
  std::map<std::string, Values> columns;
};

Listing parse_listing(std::string bytes, const FileListOptions& options, const Exists& exists);
Listing make_listing(const std::vector<std::string>& paths, const FileListOptions& options);

}  // namespace pinfeed::detail::listing
