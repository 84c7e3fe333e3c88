#include "core/hashing/digest.h"
#include "core/text.h"
#include "pinfeed/sources/annotations.h"
#include "sources/annotations/coco_index.h"
#include "sources/annotations/image_tree.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "storage/local/local_file.h"
#include "storage/local/read_file.h"

namespace pinfeed {
namespace detail {
namespace {

class CocoSource : public Coco, public StoredSource {
 public:
  CocoSource(const std::filesystem::path& images, const std::filesystem::path& annotations)
      : root_(images),
        index_(annotations),
        annotations_(std::filesystem::absolute(annotations).lexically_normal()) {}

  std::size_t size() const override { return index_.size(); }

  void read(std::size_t index, Sample& sample) const override {
    index_.fill(index, sample);
    try {
      read_file(path(index), sample);
    } catch (const SampleError& error) {
      if (typical_bytes()) throw;
      throw SampleError(text(error.reason(), "; no image was found, so check that ", root_.shown,
                             " is the folder in which the annotations' file names start"));
    }
  }

  std::string name(std::size_t index) const override { return under(root_.shown, index); }
  std::vector<std::string> columns() const override { return {"image_id"}; }
  std::vector<std::string> classes() const override { return index_.classes; }
  std::vector<std::int64_t> category_ids() const override { return index_.category_ids; }
  TargetSpec target_spec() const override { return index_.spec; }
  std::uint64_t digest() const override { return index_.digest; }
  std::uint64_t sample_stamp(std::size_t index) const override { return file_stamp(path(index)); }
  std::string location() const override { return annotations_; }

  std::optional<std::size_t> typical_bytes() const override {
    return mean_of_some(size(), [&](std::size_t i) { return size_of_file(path(i)); });
  }

  void locate(std::size_t index, Wanted& wanted) const override {
    locate_file(path(index), wanted);
  }

  SampleKey key(std::size_t index) const override {
    Sample sample;
    index_.fill(index, sample);
    return joined(file_key(path(index), sample), {Digest().add(annotations_).value(), 0});
  }

 private:
  std::string path(std::size_t index) const { return under(root_.absolute, index); }

  std::string under(const std::string& root, std::size_t index) const {
    const std::string_view file = index_.file_name(index);
    return std::string(file.starts_with('/') ? "" : root).append(file);
  }

  FolderPath root_;
  CocoIndex index_;
  std::string annotations_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Coco> coco(const std::filesystem::path& images,
                           const std::filesystem::path& annotations) {
  return std::make_shared<detail::CocoSource>(images, annotations);
}

}  // namespace pinfeed
