#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pinfeed/source.h"
#include "pinfeed/storage.h"

namespace pinfeed {

/// What is left unset is told from the listing. Where that is ambiguous, a SourceError names the
/// line and the option that settles it.
struct FileListOptions {
  /// A name, or a position from 0.
  using Column = std::variant<std::string, int>;
  /// Strings are class names, unless `label_type` says otherwise.
  using Labels = std::variant<std::monostate, std::vector<std::int64_t>, std::vector<double>,
                              std::vector<std::string>, std::vector<std::vector<float>>>;
  enum class LabelType { automatic, classes, text, floats };
  /// With `folder`, the class is the name of the folder that the file lies in.
  enum class LabelFrom { listing, folder };

  /// One for each path.
  Labels labels{};
  /// Where relative paths start. By default the listing's folder, or for a list the working folder.
  std::optional<std::filesystem::path> root{};
  std::optional<Column> path_column{};
  /// Several make a vector, and an empty list leaves the source unlabelled.
  std::optional<std::vector<Column>> label_columns{};
  /// Each "{}" stands for the listed path or id, as in "train/{}.jpg".
  std::string path_template = "{}";
  /// Class names by id, to make splits agree.
  std::vector<std::string> classes{};
  LabelType label_type = LabelType::automatic;

  std::optional<bool> header{};
  /// A space stands for any run of spaces and tabs.
  std::optional<char> delimiter{};
  /// '.' or ','.
  std::optional<char> decimal{};
  /// A name that iconv knows.
  std::string encoding{};

  LabelFrom label_from = LabelFrom::listing;
  /// The listing, the root and the paths may be URLs, and may lead into zip archives.
  Storage storage{};
};

/// The images that a text, CSV, TSV or JSON Lines file lists. Its other columns become the
/// source's.
std::shared_ptr<Source> read_file_list(const std::filesystem::path& listing,
                                       const FileListOptions& options = {});

/// The images at `paths`.
std::shared_ptr<Source> file_list(const std::vector<std::string>& paths,
                                  const FileListOptions& options = {});

}  // namespace pinfeed
