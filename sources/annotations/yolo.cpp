#include <algorithm>
#include <cerrno>
#include <set>

#include "core/hashing/digest.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "pinfeed/sources/annotations.h"
#include "sources/annotations/image_tree.h"
#include "sources/annotations/yolo_lines.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"
#include "storage/local/local_file.h"
#include "storage/local/read_file.h"
#include "storage/local/stamp.h"

namespace pinfeed {
namespace detail {
namespace {

class Yolo : public Source, public StoredSource {
 public:
  Yolo(const std::filesystem::path& images, const YoloOptions& options)
      : tree_(images, false),  // trainers leave decoded copies beside the images, as .npy
        plain_root_(std::filesystem::path(tree_.root.absolute).lexically_normal()),
        label_root_(options.labels ? FolderPath(*options.labels).absolute : ""),
        labels_({}, options.classes, "Yolo") {
    check_that_labels_exist();
    warn_of_poses();
  }

  std::size_t size() const override { return tree_.images.size(); }

  void read(std::size_t index, Sample& sample) const override {
    sample.objects = {.relative = true};
    for (const YoloLine& line : lines(index)) {
      sample.objects.boxes.push_back(line.box());
      sample.objects.labels.push_back(line.label);
    }
    read_file(tree_.path(index), sample);
  }

  std::string name(std::size_t index) const override { return tree_.name(index); }
  std::vector<std::string> classes() const override { return labels_.classes(); }
  TargetSpec target_spec() const override { return {.boxes = true, .box_labels = true}; }
  std::optional<std::size_t> typical_bytes() const override { return tree_.typical_bytes(); }
  std::uint64_t digest() const override { return tree_.digest(); }
  std::string location() const override { return plain_root_ + " with YOLO labels"; }

  std::uint64_t sample_stamp(std::size_t index) const override {
    return Digest().add(file_stamp(tree_.path(index))).add(file_stamp(label_path(index))).value();
  }

  void locate(std::size_t index, Wanted& wanted) const override {
    locate_file(label_path(index), wanted);
    locate_file(tree_.path(index), wanted);
  }

  SampleKey key(std::size_t index) const override {
    const SampleKey files =
        joined(file_key(tree_.path(index), {}), file_key(label_path(index), {}));
    return joined(files, {0, labels_.classes().size()});
  }

 private:
  static bool is_absent(const std::string& path) {
    const int error = Stamp(path).error;
    return error == ENOENT || error == ENOTDIR;
  }

  /// An image's label file is under `labels=` if that was given. Otherwise the last /images/ in its
  /// path becomes /labels/, and if there is none the file lies beside the image, as in Darknet.
  std::string label_path(std::size_t index) const {
    constexpr std::string_view kImages = "/images/";
    const std::string file = std::string(without_extension(tree_.images[index])) + ".txt";
    if (!label_root_.empty()) return label_root_ + file;
    std::string path = plain_root_ + file;
    const std::size_t last = path.rfind(kImages);
    return last == path.npos ? path : path.replace(last, kImages.size(), "/labels/");
  }

  std::vector<YoloLine> lines(std::size_t index) const {
    const std::string path = label_path(index);
    if (is_absent(path)) return {};
    try {
      Sample file;
      read_file(path, file);
      return parse_yolo({file.bytes.begin(), file.bytes.end()}, labels_.classes().size());
    } catch (const SampleError& error) {
      throw SampleError(text(path, ": ", error.reason()));
    }
  }

  /// A wrong folder would otherwise pass for images with no objects.
  void check_that_labels_exist() const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (!is_absent(label_path(i))) return;
    }
    const std::string message = text("no image has a label file: that of ", name(0), " would be ",
                                     label_path(0), ". Pass their folder as labels=");
    // A folder of labels that is there may rightly be empty, as for images of backgrounds.
    const std::filesystem::path folder = std::filesystem::path(label_path(0)).parent_path();
    const bool is_beside =
        folder == std::filesystem::path(tree_.path(0)).lexically_normal().parent_path();
    if (label_root_.empty() && (is_beside || is_absent(folder))) throw SourceError(message);
    warn(message);
  }

  /// A line of keypoints without visibility flags looks like a polygon. If every line of some files
  /// fits the form of a pose, though, that is unlikely to be chance.
  void warn_of_poses() const {
    constexpr std::size_t kFiles = 32;
    constexpr std::size_t kFewestLines = 4;
    std::set<std::vector<double>> poses;
    for (std::size_t i = 0, count = std::min(size(), kFiles); i < count; ++i) {
      try {
        for (const YoloLine& line : lines(i * size() / count)) {
          if (!line.fits_pose(2)) return;
          if (!poses.empty() && poses.begin()->size() != line.numbers.size()) return;
          poses.insert(line.numbers);
        }
      } catch (const SampleError&) {  // it is reported when the sample is read
      }
    }
    if (poses.size() < kFewestLines) return;
    warn(text(tree_.root.shown, ": its labels are read as polygons, but look like poses: a box, ",
              "then keypoints within it. If they are, the boxes are wrong; keep the first five ",
              "numbers of each line, or use Coco or FromSequence, which take keypoints"));
  }

  ImageTree tree_;
  std::string plain_root_;  // absolute, and without "." or ".."
  std::string label_root_;  // empty unless it was given
  Labels labels_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Source> yolo(const std::filesystem::path& images, const YoloOptions& options) {
  return std::make_shared<detail::Yolo>(images, options);
}

}  // namespace pinfeed
