#include "pinfeed/sources/file_list.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "core/files/file.h"
#include "core/hashing/digest.h"
#include "core/messages/warnings.h"
#include "sources/listing/file_lookups.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "sources/value_digest.h"
#include "storage/local/read_file.h"

namespace pinfeed::detail::listing {
namespace {

namespace fs = std::filesystem;

/// The limit keeps line numbers within 32 bits.
constexpr std::size_t kMaxListingBytes = (std::size_t{1} << 32) - 1;

/// The name of the folder that each file lies in, as a class.
LabelColumn labels_from_folders(const Texts& paths, const FileFinder& finder,
                                FileListOptions options) {
  auto& names = options.labels.emplace<std::vector<std::string>>();
  names.reserve(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string file = without_dots(spelled_as_on_disk(finder.path(paths[i])));
    const std::string_view folder = std::string_view(file).substr(0, file.rfind('/'));
    if (folder.size() == file.size()) {
      throw SourceError(text(finder.name(paths[i]), " lies in no folder that could be its class"));
    }
    names.emplace_back(folder.substr(folder.rfind('/') + 1));
  }
  options.label_type = FileListOptions::LabelType::classes;
  return labels_from_options(paths.size(), options);
}

class FileList : public Source, public StoredSource {
 public:
  FileList(Listing listing, std::unique_ptr<const FileFinder> finder,
           const FileListOptions& options)
      : listing_(std::move(listing)), finder_(std::move(finder)) {
    if (options.label_from == FileListOptions::LabelFrom::folder) {
      listing_.labels = labels_from_folders(listing_.paths, *finder_, options);
    }
    is_remote_ = store().prepare(size(), [&](std::size_t i) { return path(i); });
    if (is_remote_) remote_bytes_ = measure_some();
  }

  std::size_t size() const override { return listing_.paths.size(); }

  void read(std::size_t index, Sample& sample) const override {
    fill_columns(index, sample);
    try {
      store().read_file(path(index), sample);
    } catch (const SampleError& error) {
      if (const auto found = finder_->respelled(listing_.paths[index])) {
        return store().read_file(*found, sample);
      }
      if (typical_bytes()) throw;
      throw SampleError(text(error.reason(), "; no listed file was found, so check root= (now ",
                             shown_file(finder_->root()),
                             ") and path_template= (such as '{}.jpg')"));
    }
  }

  std::string name(std::size_t index) const override {
    return finder_->name(listing_.paths[index]);
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    if (!store().is_plain_file(path(index))) return 0;  // as file_stamp explains
    return file_stamp(finder_->found_path(listing_.paths[index]));
  }

  /// A list is known by its first file, which tells apart the splits that share a root.
  std::string location() const override {
    return "a list that starts with " + file_identity(path(0));
  }

  SampleKey key(std::size_t index) const override {
    Sample sample;
    fill_columns(index, sample);
    const std::string found = finder_->found_path(listing_.paths[index]);
    return {place(index), file_key(store(), found, sample).version};
  }

  std::uint64_t place(std::size_t index) const override { return file_place(path(index)); }

  void locate(std::size_t index, Wanted& wanted) const override {
    store().locate(path(index), wanted);
  }
  bool needs_fetching_ahead() const override { return is_remote_; }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    if (listing_.labels) names.emplace_back("label");
    if (!listing_.path_column.empty()) names.push_back(listing_.path_column);
    for (const auto& column : listing_.columns) names.push_back(column.first);
    return names;
  }

  std::vector<std::string> classes() const override {
    return listing_.labels ? listing_.labels->classes : std::vector<std::string>{};
  }

  std::optional<std::vector<std::int64_t>> labels() const override {
    const auto* ids = listing_.labels ? std::get_if<Integers>(&listing_.labels->values) : nullptr;
    return ids != nullptr ? std::optional(*ids) : std::nullopt;
  }

  std::optional<std::size_t> typical_bytes() const override {
    return is_remote_ ? remote_bytes_ : measure_some();
  }

  std::uint64_t digest() const override {
    // The folder that all paths share is left out, so that the digest holds if the dataset moves.
    const auto spelled = [&](std::size_t i) {
      return spelled_as_on_disk(finder_->completed(listing_.paths[i]));
    };
    std::string shared = spelled(0);
    for (std::size_t i = 1; i < size() && !shared.empty(); ++i) {
      const std::string path = spelled(i);
      shared.erase(std::ranges::mismatch(shared, path).in1, shared.end());
    }
    const std::size_t skipped = shared.rfind('/') + 1;
    Digest digest;
    for (std::size_t i = 0; i < size(); ++i) {
      const std::string path = spelled(i);
      digest.add(std::string_view(path).substr(skipped));
      if (listing_.labels) add_value(digest, value_at(listing_.labels->values, i));
    }
    return digest.value();
  }

 private:
  const Store& store() const { return finder_->store(); }
  std::string path(std::size_t index) const { return finder_->path(listing_.paths[index]); }

  /// Throws SourceError if the storage answers about none of the files.
  std::optional<std::size_t> measure_some() const {
    std::vector<std::string_view> some;
    for (const std::size_t index : some_indices(size())) some.push_back(listing_.paths[index]);
    const std::vector<Store::Probe> probes = finder_->probe(some);
    if (std::ranges::all_of(probes, [](const auto& probe) { return probe.failure != nullptr; })) {
      std::rethrow_exception(probes.front().failure);
    }
    return mean_of_some(probes.size(), [&](std::size_t i) { return probes[i].size; });
  }

  void fill_columns(std::size_t index, Sample& sample) const {
    const std::string_view listed = listing_.paths[index];
    if (listing_.labels) sample.columns["label"] = value_at(listing_.labels->values, index);
    if (!listing_.path_column.empty()) sample.columns[listing_.path_column] = shown_file(listed);
    for (const auto& [name, values] : listing_.columns)
      sample.columns[name] = value_at(values, index);
  }

  Listing listing_;
  std::unique_ptr<const FileFinder> finder_;
  bool is_remote_ = false;
  std::optional<std::size_t> remote_bytes_;  // typical_bytes, if finding it takes requests
};

void check_options(const FileListOptions& options) {
  using LabelType = FileListOptions::LabelType;
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(message);
  };
  require(options.path_template.find("{}") != std::string::npos,
          "path_template must have {} where the listed path or id goes, as in '{}.jpg'");
  require(!options.decimal || options.decimal == '.' || options.decimal == ',',
          "decimal must be '.' or ','");
  require(options.delimiter != '"' && options.delimiter != '\r',
          "delimiter cannot be a quote or CR");
  require(options.labels.index() == 0 || !options.label_columns,
          "pass either labels or label_column, not both");
  require(options.classes.empty() || options.label_type == LabelType::automatic ||
              options.label_type == LabelType::classes,
          "classes does not go with a label_type of text or floats");
  if (options.label_from != FileListOptions::LabelFrom::folder) return;
  require(options.labels.index() == 0 && (!options.label_columns || options.label_columns->empty()),
          "label_from='folder' does not go with labels or label_column");
  require(
      options.label_type == LabelType::automatic || options.label_type == LabelType::classes,
      "label_from='folder' gives classes, so it does not go with a label_type of text or floats");
}

std::string read_plain_listing(const fs::path& path) {
  try {
    const File file(path.c_str());
    if (file.size() > kMaxListingBytes) throw SourceError("a listing must be smaller than 4 GiB");
    std::string bytes(file.size(), '\0');
    bytes.resize(file.read(0, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()}));
    return bytes;
  } catch (const std::system_error& error) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored))
      throw SourceError("it is a folder, which ImageFolder reads");
    throw SourceError("the listing cannot be read: " + error.code().message());
  }
}

std::string read_listing(const std::string& path, const Store& store) {
  if (store.is_plain_file(path)) return read_plain_listing(path);
  Sample file;
  try {
    store.read_file(path, file);
  } catch (const SampleError& error) {
    throw SourceError(error.reason());
  }
  return {reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size()};
}

}  // namespace
}  // namespace pinfeed::detail::listing

namespace pinfeed {

std::shared_ptr<Source> read_file_list(const std::filesystem::path& listing,
                                       const FileListOptions& options) {
  using namespace detail::listing;
  check_options(options);
  auto finder = std::make_unique<const FileFinder>(
      options.root ? options.root->string() : detail::folder_of_file(listing.string()),
      options.path_template, options.storage);
  // With labels from folders, no column is the label.
  std::optional<FileListOptions> unlabelled;
  if (options.label_from == FileListOptions::LabelFrom::folder) {
    unlabelled.emplace(options).label_columns.emplace();
  }
  const std::string where = detail::shown_file(listing.string()) + ": ";
  std::vector<std::string> warnings;
  std::shared_ptr<Source> source;
  try {
    const detail::HeldWarnings held(warnings);
    Listing parsed = parse_with_lookups(read_listing(listing.string(), finder->store()),
                                        unlabelled ? *unlabelled : options, *finder);
    source = std::make_shared<FileList>(std::move(parsed), std::move(finder), options);
  } catch (const SourceError& error) {
    if (std::string_view(error.what()).starts_with(where)) throw;
    throw SourceError(where + error.what());
  }
  for (const std::string& warning : warnings) detail::warn(where + warning);
  return source;
}

std::shared_ptr<Source> file_list(const std::vector<std::string>& paths,
                                  const FileListOptions& options) {
  using namespace detail::listing;
  check_options(options);
  if (options.path_column || options.label_columns || options.header || options.delimiter ||
      options.decimal || !options.encoding.empty()) {
    throw std::invalid_argument(
        "path_column, label_column, header, delimiter, decimal and encoding are for a listing "
        "file, not for a list of paths");
  }
  auto finder = std::make_unique<const FileFinder>(options.root.value_or("").string(),
                                                   options.path_template, options.storage);
  return std::make_shared<FileList>(make_listing(paths, options), std::move(finder), options);
}

}  // namespace pinfeed
