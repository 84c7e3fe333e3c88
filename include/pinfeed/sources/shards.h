// Datasets in a few large files. They are indexed when first opened, and the index is cached.
//
// Each entry of `shards` or `files` is a file, a folder of them, or a pattern with wildcards and
// braces, such as "train-{000..146}.tar", and any of those may be a URL. Gzipped files are unpacked
// once, into the cache. A file that is missing, truncated or damaged so that samples could be lost
// is a SourceError. A web server cannot list its files, so an http(s) URL takes only braces.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pinfeed/source.h"
#include "pinfeed/storage.h"

namespace pinfeed {

struct WebDatasetOptions {
  /// The image's extension, or several by preference, as in "jpg;png". By default, any image's.
  std::string image{};
  /// The label's extension: "txt" gives captions, and "" no label. Shards with no "cls" at all are
  /// unlabelled.
  std::string label = "cls";
  /// Class names by id. Labels that are text are looked up in them.
  std::vector<std::string> classes{};
  /// Whether labels made of digits are class names or class ids. By default they are names among
  /// other names, or if `classes` has them all and they cannot be ids.
  enum class LabelType { automatic, classes, ids };
  LabelType label_type = LabelType::automatic;
  /// The extension of the member that is the companion "mask", as in "mask.png". "" for none.
  std::string mask{};
  /// With `shard`, a sample's class is the stem of its shard's name, as "cat" is of "cat.tar".
  enum class LabelFrom { member, shard };
  LabelFrom label_from = LabelFrom::member;
  Storage storage{};
  /// The path or URL of an index that `pinfeed index` made, so that the shards need not be read.
  std::string index{};
};

/// Tar files in which neighbours whose names agree up to the first dot are one sample. Its text and
/// other small members are columns, named by their extensions.
std::shared_ptr<Source> web_dataset(const std::vector<std::string>& shards,
                                    const WebDatasetOptions& options = {});

struct TFRecordOptions {
  std::string image = "image/encoded";
  /// "" for no label. Files that have nothing under the default name are unlabelled.
  std::string label = "image/class/label";
  /// Added to every label: -1 for classic ImageNet records, which count from 1.
  std::int64_t label_offset = 0;
  /// Class names by id. Labels that are text are looked up in them.
  std::vector<std::string> classes{};
  Storage storage{};
  /// The path or URL of an index that `pinfeed index` made, so that the shards need not be read.
  std::string index{};
};

/// Files of tf.Example records, whose other features are columns. Every read verifies checksums.
std::shared_ptr<Source> tf_record(const std::vector<std::string>& files,
                                  const TFRecordOptions& options = {});

struct RecordIOOptions {
  /// Class names by id.
  std::vector<std::string> classes{};
  Storage storage{};
  /// The path or URL of an index that `pinfeed index` made, so that the shards need not be read.
  std::string index{};
};

/// MXNet's .rec files of images, in file order. They need no .idx. Labels are class ids if all are
/// whole numbers, and otherwise floats or vectors. In a face dataset the label is the first value,
/// and the header and identity records are no samples.
std::shared_ptr<Source> record_io(const std::vector<std::string>& files,
                                  const RecordIOOptions& options = {});

}  // namespace pinfeed
