#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/text.h"
#include "pinfeed/error.h"
#include "pinfeed/source.h"
#include "sources/folder_scan.h"
#include "sources/read_file.h"

namespace pinfeed {
namespace {

using detail::text;

class ImageFolder : public Source {
 public:
  ImageFolder(const std::filesystem::path& root, const ImageFolderOptions& options)
      : shown_root_((root / "").string()),
        root_((std::filesystem::absolute(root) / "").string()),
        scan_(detail::scan_folder(shown_root_)),
        classes_(options.classes.empty() ? scan_.classes : options.classes) {
    std::map<std::string_view, std::int64_t> ids;
    for (const std::string& name : classes_) {
      if (!ids.emplace(name, ids.size()).second) {
        throw std::invalid_argument(text("classes has '", name, "' twice"));
      }
    }
    for (const std::string& name : scan_.classes) {
      if (!ids.contains(name)) {
        throw SourceError(
            text("the folder ", shown_root_, name, " is not among the classes given"));
      }
      ids_.push_back(ids[name]);
    }
  }

  std::size_t size() const override { return scan_.paths.size(); }

  void read(std::size_t index, Sample& sample) const override {
    if (labelled()) sample.columns["label"] = label(index);
    detail::read_file(path(index), sample);
  }

  std::string name(std::size_t index) const override {
    return std::string(shown_root_).append(scan_.paths[index]);
  }

  std::vector<std::string> columns() const override {
    if (!labelled()) return {};
    return {"label"};
  }

  std::vector<std::string> classes() const override { return classes_; }

  std::optional<std::vector<std::int64_t>> labels() const override {
    if (!labelled()) return std::nullopt;
    std::vector<std::int64_t> all(size());
    for (std::size_t index = 0; index < size(); ++index) all[index] = label(index);
    return all;
  }

  std::optional<std::size_t> typical_bytes() const override {
    const std::size_t probes = std::min<std::size_t>(size(), 64);
    std::size_t total = 0;
    for (std::size_t i = 0; i < probes; ++i) {
      std::error_code failed;  // it is reported when the sample is read
      const auto bytes = std::filesystem::file_size(path(i * size() / probes), failed);
      if (!failed) total += bytes;
    }
    return total / probes;
  }

 private:
  std::string path(std::size_t index) const {
    return std::string(root_).append(scan_.paths[index]);
  }
  bool labelled() const { return !ids_.empty(); }
  std::int64_t label(std::size_t index) const {
    return ids_[std::ranges::upper_bound(scan_.class_ends, index) - scan_.class_ends.begin()];
  }

  std::string shown_root_;  // as the user gave it
  std::string root_;        // absolute, so that a change of working folder does no harm
  detail::FolderScan scan_;
  std::vector<std::string> classes_;
  std::vector<std::int64_t> ids_;  // for each of scan_.classes
};

}  // namespace

std::shared_ptr<Source> image_folder(const std::filesystem::path& root,
                                     const ImageFolderOptions& options) {
  if (root.empty()) throw SourceError("the folder's path is empty");
  return std::make_shared<ImageFolder>(root, options);
}

}  // namespace pinfeed
