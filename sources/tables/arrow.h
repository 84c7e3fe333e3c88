#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pinfeed/source.h"
#include "pinfeed/storage.h"
#include "sources/tables/arrow_column.h"

namespace pinfeed::detail {

struct ArrowTable {
  /// What messages call the source.
  const char* source_name = "Arrow";
  std::size_t size = 0;
  /// Each sample's row. Empty if it is the sample's index.
  std::vector<std::size_t> rows;
  /// A row's image is its `encoded` bytes or, without them, the file at its `path`.
  std::optional<ArrowColumn> encoded;
  std::optional<ArrowColumn> path;
  /// In place of `encoded`, for images that are not in memory. It returns false for a null.
  std::function<bool(std::size_t row, Sample&)> read_image;
  /// The other columns, by name. Text in the column "label" is a class name.
  std::map<std::string, ArrowColumn> columns;
  /// What the integers in "label" stand for, if the table says.
  std::vector<std::string> label_names;
  /// Keeps the buffers alive.
  std::shared_ptr<const void> owner;
  /// The settings for reading paths that are URLs.
  Storage storage{};
};

/// `classes` gives the names by id, or is empty.
std::shared_ptr<Source> arrow(ArrowTable table, std::vector<std::string> classes);

}  // namespace pinfeed::detail
