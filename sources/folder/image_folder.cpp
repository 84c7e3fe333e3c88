#include <algorithm>

#include "core/digest.h"
#include "core/text.h"
#include "core/warnings.h"
#include "pinfeed/error.h"
#include "pinfeed/source.h"
#include "sources/folder/scan.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "storage/read_file.h"

namespace pinfeed {
namespace {

class ImageFolder : public Source, public detail::StoredSource {
 public:
  ImageFolder(const std::filesystem::path& root, const ImageFolderOptions& options)
      : shown_root_((root / "").string()),
        root_((std::filesystem::absolute(root) / "").string()),
        scan_(detail::scan_folder(shown_root_)),
        labels_(scan_.classes, options.classes, shown_root_) {
    if (!scan_.left_out.empty()) detail::warn(detail::text(shown_root_, ": ", scan_.left_out));
  }

  std::size_t size() const override { return scan_.paths.size(); }

  void read(std::size_t index, Sample& sample) const override {
    if (labelled()) sample.columns["label"] = label(index);
    detail::read_file(path(index), sample);
  }

  std::string name(std::size_t index) const override {
    return std::string(shown_root_).append(scan_.paths[index].bytes);
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    return detail::file_stamp(path(index));
  }

  std::string location() const override { return std::filesystem::path(root_).lexically_normal(); }

  detail::SampleKey key(std::size_t index) const override {
    Sample sample;
    if (labelled()) sample.columns["label"] = label(index);
    return detail::file_key(path(index), sample);
  }

  std::vector<std::string> columns() const override {
    if (!labelled()) return {};
    return {"label"};
  }

  std::vector<std::string> classes() const override { return labels_.classes(); }

  std::optional<std::vector<std::int64_t>> labels() const override {
    if (!labelled()) return std::nullopt;
    std::vector<std::int64_t> all;
    all.reserve(size());
    for (std::size_t part = 0; part < labels_.ids().size(); ++part) {
      all.insert(all.end(), scan_.paths.part_size(part), labels_.ids()[part]);
    }
    return all;
  }

  std::optional<std::size_t> typical_bytes() const override {
    return detail::mean_of_some(size(),
                                [&](std::size_t i) { return detail::size_of_file(path(i)); });
  }

  std::uint64_t digest() const override {
    detail::Digest digest;
    for (const std::int64_t id : labels_.ids()) digest.add(id);
    return digest.add(scan_.digest).value();
  }

 private:
  std::string path(std::size_t index) const {
    return std::string(root_).append(scan_.paths[index].bytes);
  }
  bool labelled() const { return !labels_.ids().empty(); }
  std::int64_t label(std::size_t index) const { return labels_.ids()[scan_.paths[index].part]; }

  std::string shown_root_;  // as the user gave it
  std::string root_;        // absolute, so that a change of working folder does no harm
  detail::FolderScan scan_;
  detail::Labels labels_;
};

}  // namespace

std::shared_ptr<Source> image_folder(const std::filesystem::path& root,
                                     const ImageFolderOptions& options) {
  if (root.empty()) throw SourceError("the folder's path is empty");
  return std::make_shared<ImageFolder>(root, options);
}

}  // namespace pinfeed
