#include <algorithm>
#include <set>
#include <stdexcept>
#include <unordered_map>
#include <unordered_set>

#include "core/hashing/digest.h"
#include "core/spelling/unicode.h"
#include "core/text.h"
#include "pinfeed/sources/annotations.h"
#include "sources/annotations/image_tree.h"
#include "sources/image_extensions.h"
#include "sources/sample_stamps.h"
#include "storage/local/local_file.h"
#include "storage/local/read_file.h"

namespace pinfeed {
namespace detail {
namespace {

using CompanionFolders = std::vector<std::pair<std::string, CompanionFolder>>;

/// The relative path of an image's companion, without an extension.
std::string companion_stem(std::string_view image, const CompanionNaming& naming) {
  std::string stem(without_extension(image));
  if (naming.replace) {
    const auto& [from, to] = *naming.replace;
    for (std::size_t at = stem.rfind('/') + 1; (at = stem.find(from, at)) != stem.npos;
         at += to.size()) {
      stem.replace(at, from.size(), to);
    }
  }
  return stem + naming.suffix;
}

/// Whether a file's name has what `naming` gives to companions.
bool is_named_like_a_companion(std::string_view file, const CompanionNaming& naming) {
  const std::string_view stem = without_extension(file.substr(file.rfind('/') + 1));
  if (!naming.suffix.empty()) return stem.ends_with(naming.suffix);
  return naming.replace && stem.find(naming.replace->second) != stem.npos &&
         stem.find(naming.replace->first) == stem.npos;
}

/// A folder's files, by their paths without extensions. An image file is preferred to other files
/// of the same stem, such as a mask's .json.
class FilesByStem {
 public:
  struct Match {
    std::string_view file{};
    std::string_view rival{};  ///< a second file that matches equally well
    bool is_picture = false;
  };

  explicit FilesByStem(const Rows& files) {
    matches_.reserve(files.size());
    for (std::size_t i = 0; i < files.size(); ++i) {
      const std::string_view file = files[i].bytes;
      const std::string extension = extension_of(file);
      const bool is_picture = image_extension_rank(extension) || extension == "npy" ||
                              is_other_image_extension(extension);
      Match& match = matches_[composed(without_extension(file))];
      if (match.file.empty() || (is_picture && !match.is_picture)) {
        match = {file, {}, is_picture};
      } else if (is_picture == match.is_picture) {
        match.rival = file;
      }
    }
  }

  /// The match's `file` is empty if no file has that stem.
  Match find(std::string_view stem) const {
    const auto found = matches_.find(composed(stem));
    return found == matches_.end() ? Match{} : found->second;
  }

 private:
  std::unordered_map<std::string, Match> matches_;
};

class Paired : public Source, public StoredSource {
 public:
  Paired(const std::filesystem::path& images, const CompanionFolders& companions)
      : tree_(images, true) {
    std::vector<FilesByStem> stems;
    for (const auto& [name, given] : companions) {
      const FolderPath root(given.folder);
      companions_.push_back(
          {{name, given.kind, given.scale}, given.naming, root, scan_files(root.shown)});
      leave_out(companions_.back(), stems.emplace_back(companions_.back().listing.paths));
    }
    if (tree_.images.empty()) {
      throw SourceError(text("the folder ", tree_.root.shown, " holds companions, and no images"));
    }
    for (std::size_t i = 0; i < stems.size(); ++i) match(companions_[i], stems[i]);
  }

  std::size_t size() const override { return tree_.images.size(); }

  void read(std::size_t index, Sample& sample) const override {
    sample.companions.resize(companions_.size());
    for (std::size_t i = 0; i < companions_.size(); ++i) {
      const Companion& companion = companions_[i];
      if (companion.files[index].empty()) {
        throw SampleError(text("its '", companion.spec.name, "' is missing: there is no ",
                               wanted(companion, index)));
      }
      try {
        read_file(companion.path(index), sample.companions[i]);
      } catch (const SampleError& error) {
        throw SampleError(text("its '", companion.spec.name, "', ", companion.root.shown,
                               companion.files[index], ": ", error.reason()));
      }
    }
    read_file(tree_.path(index), sample);
  }

  std::string name(std::size_t index) const override { return tree_.name(index); }
  std::optional<std::size_t> typical_bytes() const override { return tree_.typical_bytes(); }
  std::uint64_t digest() const override { return tree_.digest(); }

  TargetSpec target_spec() const override {
    TargetSpec spec;
    for (const Companion& companion : companions_) spec.companions.push_back(companion.spec);
    return spec;
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    Digest stamp;
    for (const Companion& companion : companions_) stamp.add(file_stamp(companion.path(index)));
    return stamp.add(file_stamp(tree_.path(index))).value();
  }

  std::string location() const override {
    std::string all = std::filesystem::path(tree_.root.absolute).lexically_normal();
    for (const Companion& companion : companions_) {
      all += " with " + std::filesystem::path(companion.root.absolute).lexically_normal().string();
    }
    return all;
  }

  void locate(std::size_t index, Wanted& wanted) const override {
    for (const Companion& companion : companions_) {
      if (!companion.files[index].empty()) locate_file(companion.path(index), wanted);
    }
    locate_file(tree_.path(index), wanted);
  }

  SampleKey key(std::size_t index) const override {
    SampleKey key = file_key(tree_.path(index), {});
    for (const Companion& companion : companions_) {
      key = joined(key, file_key(companion.path(index), {}));
      key = joined(key, {static_cast<std::uint64_t>(companion.spec.kind),
                         static_cast<std::uint64_t>(companion.spec.scale)});
    }
    return key;
  }

 private:
  struct Companion {
    /// The path of an image's companion. Empty if the companion is missing.
    std::string path(std::size_t index) const {
      return files[index].empty() ? "" : std::string(root.absolute).append(files[index]);
    }

    CompanionSpec spec;
    CompanionNaming naming;
    FolderPath root;
    FolderScan listing;
    /// For each image, its companion's relative path, which points into `listing`, or "".
    std::vector<std::string_view> files{};
  };

  std::string wanted(const Companion& companion, std::size_t index) const {
    return companion.root.shown + companion_stem(tree_.images[index], companion.naming) + ".*";
  }

  /// If the companions lie in the images' folder, or in one below it, they were listed as images
  /// too. This removes them from the images.
  void leave_out(const Companion& companion, const FilesByStem& stems) {
    const std::string outer = std::filesystem::canonical(tree_.root.absolute) / "";
    const std::string inner = std::filesystem::canonical(companion.root.absolute) / "";
    if (inner != outer) {
      const auto leave_out_below = [&](const std::string& top, const std::string& below) {
        if (!below.starts_with(top)) return;
        const std::string prefix = below.substr(top.size());
        std::erase_if(tree_.images, [&](auto image) { return image.starts_with(prefix); });
      };
      leave_out_below(outer, inner);
      // The folder below may be a link to somewhere else.
      return leave_out_below(std::filesystem::path(tree_.root.absolute).lexically_normal(),
                             std::filesystem::path(companion.root.absolute).lexically_normal());
    }
    if (!companion.naming.replace && companion.naming.suffix.empty()) return;
    std::unordered_set<std::string_view> owners;
    std::unordered_set<std::string_view> owned;
    for (const std::string_view image : tree_.images) {
      const std::string stem = companion_stem(image, companion.naming);
      if (stem == without_extension(image)) continue;
      const FilesByStem::Match found = stems.find(stem);
      if (found.file.empty()) continue;
      owners.insert(image);
      owned.insert(found.file);
    }
    std::erase_if(tree_.images, [&](std::string_view image) {
      return !owners.contains(image) &&
             (owned.contains(image) || is_named_like_a_companion(image, companion.naming));
    });
  }

  void match(Companion& companion, const FilesByStem& stems) const {
    companion.files.reserve(size());
    for (std::size_t i = 0; i < size(); ++i) {
      const auto found = stems.find(companion_stem(tree_.images[i], companion.naming));
      if (!found.rival.empty()) {
        throw SourceError(text("the '", companion.spec.name, "' of ", name(i), " is ambiguous: ",
                               "it could be ", companion.root.shown, found.file, " or ",
                               companion.root.shown, found.rival, "; remove or rename one"));
      }
      companion.files.push_back(found.file);
    }
    if (!std::ranges::all_of(companion.files, &std::string_view::empty)) return;
    const Rows& there = companion.listing.paths;
    throw SourceError(text(
        "no image has its '", companion.spec.name, "': ", name(0), " needs ", wanted(companion, 0),
        there.size() == 0 ? ", and that folder is empty"
                          : text(", and that folder has files such as ", there[0].bytes),
        ". Check the folder, or say how the names differ with replace=(old, new) or suffix="));
  }

  ImageTree tree_;
  std::vector<Companion> companions_;
};

void check_companions(const CompanionFolders& companions) {
  for (std::set<std::string_view> names; const auto& [name, given] : companions) {
    const auto require = [&, &field = name](bool holds, std::string_view fault) {
      if (holds) return;
      throw std::invalid_argument(text("Paired: the companion '", printable(field), "' ", fault));
    };
    require(!name.empty(), "needs a name");
    require(names.insert(name).second, "is given twice");
    require(!given.naming.replace || !given.naming.replace->first.empty(),
            "replaces an empty text; suffix= adds to a name");
  }
}

}  // namespace
}  // namespace detail

CompanionFolder masks(std::filesystem::path folder, CompanionNaming naming) {
  return {CompanionSpec::Kind::masks, std::move(folder), std::move(naming)};
}

CompanionFolder images(std::filesystem::path folder, CompanionNaming naming, int scale) {
  return {CompanionSpec::Kind::images, std::move(folder), std::move(naming), scale};
}

CompanionFolder planes(std::filesystem::path folder, CompanionNaming naming) {
  return {CompanionSpec::Kind::planes, std::move(folder), std::move(naming)};
}

std::shared_ptr<Source> paired(const std::filesystem::path& images,
                               const detail::CompanionFolders& companions) {
  detail::check_companions(companions);
  return std::make_shared<detail::Paired>(images, companions);
}

}  // namespace pinfeed
