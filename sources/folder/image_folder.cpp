#include <algorithm>

#include "core/hashing/digest.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "pinfeed/source.h"
#include "sources/folder/listed_scan.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "storage/local/local_file.h"
#include "storage/local/read_file.h"
#include "storage/store.h"

namespace pinfeed {
namespace {

class ImageFolder : public Source, public detail::StoredSource {
 public:
  ImageFolder(const std::string& root, const ImageFolderOptions& options)
      : given_root_(detail::listed_path(root, "")),
        root_(detail::absolute_folder(root)),
        store_(options.storage),
        listed_(scan(detail::Extensions(options.extensions))),
        labels_(scan_.classes, options.classes, shown_root()) {
    if (!scan_.left_out.empty()) {
      detail::warn(detail::text(shown_root(), ": ", scan_.left_out));
    }
    if (kind_ == Kind::zipped) warn_of_a_wrapping_folder();
  }

  std::size_t size() const override { return scan_.paths.size(); }

  void read(std::size_t index, Sample& sample) const override {
    if (labelled()) sample.columns["label"] = label(index);
    if (kind_ == Kind::local) return detail::read_file(path(index), sample);
    const detail::FileInfo info = listed_.info(index);
    store_.read_file(path(index), sample, if_remote(info));
  }

  std::string name(std::size_t index) const override {
    return detail::shown_file(detail::listed_path(given_root_, scan_.paths[index].bytes));
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    return kind_ == Kind::local ? detail::file_stamp(path(index)) : 0;  // as file_stamp explains
  }

  std::string location() const override {
    if (detail::is_url(root_)) return detail::file_identity(root_);
    return std::filesystem::path(root_).lexically_normal();
  }

  detail::SampleKey key(std::size_t index) const override {
    Sample sample;
    if (labelled()) sample.columns["label"] = label(index);
    if (kind_ == Kind::local) return detail::file_key(path(index), sample);
    const detail::FileInfo info = listed_.info(index);
    return detail::file_key(store_, path(index), sample, if_remote(info));
  }

  std::uint64_t place(std::size_t index) const override { return detail::file_place(path(index)); }

  void locate(std::size_t index, detail::Wanted& wanted) const override {
    if (kind_ == Kind::local) return detail::locate_file(path(index), wanted);
    const detail::FileInfo info = listed_.info(index);
    store_.locate(path(index), wanted, if_remote(info));
  }

  bool needs_fetching_ahead() const override { return is_remote_; }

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
    return detail::mean_of_some(size(), [&](std::size_t i) -> std::optional<std::size_t> {
      return kind_ == Kind::local ? detail::size_of_file(path(i)) : listed_.info(i).size;
    });
  }

  std::uint64_t digest() const override {
    detail::Digest digest;
    for (const std::int64_t id : labels_.ids()) digest.add(id);
    return digest.add(scan_.digest).value();
  }

 private:
  enum class Kind { local, zipped, remote };

  /// Lists the images, and sets kind_ and is_remote_.
  detail::ListedScan scan(const detail::Extensions& extensions) {
    std::vector<detail::ListedFile> files;
    if (const auto zip = store_.in_zip(root_)) {
      kind_ = Kind::zipped;
      is_remote_ = zip->archive->facts().is_remote;
      files = zip->archive->list(zip->member);
    } else if (detail::split_zip_url(root_)) {
      refuse("there is no such archive");
    } else if (detail::is_url(root_)) {
      kind_ = Kind::remote;
      is_remote_ = true;
      if (detail::is_http(root_) && !detail::possible_zip_paths(root_).empty()) {
        refuse("there is no such archive (404)");
      }
      files = store_.list(root_, detail::Remote::Depth::all);
    } else {
      return {detail::scan_folder(given_root_, extensions)};
    }
    if (files.empty()) refuse("there is no such folder, or it is empty");
    return detail::scan_listed(shown_root(), files, extensions);
  }

  [[noreturn]] void refuse(const char* cause) const {
    throw SourceError(detail::text("cannot read the folder ", shown_root(), ": ", cause));
  }

  /// Most archives hold one folder with the dataset in it, which would pass for the only class.
  void warn_of_a_wrapping_folder() const {
    if (scan_.classes.size() != 1) return;
    std::size_t nested = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      nested += std::ranges::count(scan_.paths[i].bytes, '/') > 1 ? 1 : 0;
    }
    if (2 * nested <= size()) return;
    detail::warn(
        detail::text(shown_root(), ": its only class is ", scan_.classes[0],
                     ", which holds folders. If those are the classes, open ",
                     detail::shown_file(detail::listed_path(given_root_, scan_.classes[0]))));
  }

  /// What the listing said of a remote file, which saves the Store a request. Null in a zip
  /// archive, whose directory the Store reads itself.
  const detail::FileInfo* if_remote(const detail::FileInfo& info) const {
    return kind_ == Kind::remote ? &info : nullptr;
  }
  std::string shown_root() const { return detail::shown_file(given_root_); }
  std::string path(std::size_t index) const {
    return detail::listed_path(root_, scan_.paths[index].bytes);
  }
  bool labelled() const { return !labels_.ids().empty(); }
  std::int64_t label(std::size_t index) const { return labels_.ids()[scan_.paths[index].part]; }

  std::string given_root_;
  std::string root_;  // absolute, so that a change of working folder does no harm
  detail::Store store_;
  Kind kind_ = Kind::local;
  bool is_remote_ = false;
  detail::ListedScan listed_;  // it has no infos if the folder is local
  const detail::FolderScan& scan_ = listed_.scan;
  detail::Labels labels_;
};

}  // namespace

std::shared_ptr<Source> image_folder(const std::filesystem::path& root,
                                     const ImageFolderOptions& options) {
  if (root.empty()) throw SourceError("the folder's path is empty");
  return std::make_shared<ImageFolder>(root.string(), options);
}

}  // namespace pinfeed
