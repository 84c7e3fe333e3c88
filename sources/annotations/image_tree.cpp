#include "sources/annotations/image_tree.h"

#include "core/hashing/digest.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "sources/image_extensions.h"
#include "sources/typical_bytes.h"
#include "storage/local/read_file.h"

namespace pinfeed::detail {

FolderPath::FolderPath(const std::filesystem::path& path) : shown((path / "").string()) {
  if (path.empty()) throw SourceError("the folder's path is empty");
  std::error_code failure;
  if (!std::filesystem::is_directory(path, failure)) {
    if (is_url(shown)) {
      throw SourceError(
          text(shown_path(shown), ": it is a URL, and only local folders can be read"));
    }
    throw SourceError(text("cannot read the folder ", path.string(), ": ",
                           failure ? failure.message() : "it is a file"));
  }
  absolute = (std::filesystem::absolute(path) / "").string();
}

std::string_view without_extension(std::string_view path) {
  const std::size_t last = path.find_last_of("./");
  return last != path.npos && path[last] == '.' ? path.substr(0, last) : path;
}

std::string extension_of(std::string_view path) {
  return lower(path.substr(std::min(without_extension(path).size() + 1, path.size())));
}

ImageTree::ImageTree(const std::filesystem::path& folder, bool with_arrays)
    : root(folder), files(scan_files(root.shown)) {
  std::vector<std::string_view> others;
  for (std::size_t i = 0; i < files.paths.size(); ++i) {
    const std::string_view file = files.paths[i].bytes;
    const std::string extension = extension_of(file);
    if (image_extension_rank(extension) || (with_arrays && extension == "npy")) {
      images.push_back(file);
    } else if (is_other_image_extension(extension)) {
      others.push_back(file);
    }
  }
  const std::string left_out =
      others.empty() ? ""
                     : text(": ", others.size(), " file(s) that look like images, such as ",
                            others.front(), ", are left out for their extension. Convert them");
  if (images.empty()) {
    throw SourceError(text("the folder ", root.shown, " holds no images", left_out));
  }
  if (!others.empty()) warn(root.shown + left_out);
}

std::optional<std::size_t> ImageTree::typical_bytes() const {
  return mean_of_some(images.size(), [&](std::size_t i) { return size_of_file(path(i)); });
}

std::uint64_t ImageTree::digest() const {
  Digest digest;
  for (const std::string_view image : images) digest.add(image);
  return digest.value();
}

}  // namespace pinfeed::detail
