#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pinfeed/sample.h"
#include "pinfeed/storage.h"

namespace pinfeed {

/// A dataset with random access. `size` and `read` are all that one needs.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::size_t size() const = 0;
  /// Called from many threads at once. Throws SampleError for a bad sample, and SourceError when
  /// the storage fails.
  virtual void read(std::size_t index, Sample& sample) const = 0;

  /// What errors and the "name" field call a sample.
  virtual std::string name(std::size_t index) const { return std::to_string(index); }
  /// The columns that `read` fills. The one named "label" is a batch's label.
  virtual std::vector<std::string> columns() const { return {}; }
  /// Class names by id; empty if unknown.
  virtual std::vector<std::string> classes() const { return {}; }
  /// Every sample's class id, if that is known without reading the samples.
  virtual std::optional<std::vector<std::int64_t>> labels() const { return std::nullopt; }
  /// One more than the largest class id that it can have; 0 if unknown. By default it goes by
  /// classes(), or else by labels().
  virtual std::size_t class_count() const;
  /// About the mean size of an encoded image, if that is cheap to tell. Ring slots are sized by it.
  virtual std::optional<std::size_t> typical_bytes() const { return std::nullopt; }
  /// A hash of which sample has which index, by which a checkpoint knows its dataset. It is the
  /// same wherever the dataset lies. Checkpoints also compare the bytes of a few samples, so 0 will
  /// do.
  virtual std::uint64_t digest() const { return 0; }
  /// For a source whose samples can change between epochs: a number that changes whenever this
  /// sample does, and is cheaper to get than the sample. A loader reads the start of an epoch
  /// early, and reads it again if a stamp differs once the epoch begins. Called from many threads.
  virtual std::uint64_t sample_stamp(std::size_t /*index*/) const { return 0; }
  /// The companions and objects that `read` fills. With box labels, classes() names those.
  virtual TargetSpec target_spec() const { return {}; }
};

struct ImageFolderOptions {
  /// Class names by id, to make splits agree. By default, the folders' names in sorted order.
  std::vector<std::string> classes{};
  /// Those of the files to take, in any case and with or without the dot. By default, the usual
  /// ones.
  std::vector<std::string> extensions{};
  Storage storage{};
};

/// One folder for each class, in torchvision's order and with its labels. Hidden files, hidden
/// folders and link loops are skipped. A folder with images and no class folders is unlabelled.
/// `root` may be a URL that can be listed, or lead into a zip archive, as "data.zip/train" does.
std::shared_ptr<Source> image_folder(const std::filesystem::path& root,
                                     const ImageFolderOptions& options = {});

}  // namespace pinfeed
