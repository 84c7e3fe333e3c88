#include "pinfeed/sources/file_list.h"

#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "core/digest.h"
#include "core/file.h"
#include "core/unicode.h"
#include "core/warnings.h"
#include "sources/listing/listing.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "sources/value_digest.h"
#include "storage/read_file.h"

namespace pinfeed::detail::listing {
namespace {

namespace fs = std::filesystem;

/// Lines are counted in 32 bits.
constexpr std::size_t kMaxListingBytes = (std::size_t{1} << 32) - 1;

/// Turns what a listing says into a path.
class Locator {
 public:
  Locator(const fs::path& root, std::string path_template)
      : shown_root_((root / "").string()),
        root_((fs::absolute(root.empty() ? "." : root) / "").string()),
        template_(std::move(path_template)) {}

  std::string completed(std::string_view listed) const {
    std::string path = template_;
    for (std::size_t at = 0; (at = path.find("{}", at)) != path.npos; at += listed.size()) {
      path.replace(at, 2, listed);
    }
    return path;
  }
  std::string name(std::string_view listed) const { return under(shown_root_, listed); }
  std::string path(std::string_view listed) const { return under(root_, listed); }
  const std::string& root() const { return root_; }

  /// The file's path, also if another system spelled its separators or accents.
  std::optional<std::string> find(std::string_view listed) const {
    std::error_code ignored;
    if (fs::is_regular_file(path(listed), ignored)) return path(listed);
    if (std::ranges::none_of(listed, [](unsigned char c) { return c == '\\' || c >= 0x80; }))
      return {};
    std::string slashed(listed);
    std::ranges::replace(slashed, '\\', '/');
    for (const std::string& other : {slashed, composed(slashed), decomposed(slashed)}) {
      if (fs::is_regular_file(path(other), ignored)) return path(other);
    }
    return {};
  }

 private:
  std::string under(const std::string& root, std::string_view listed) const {
    const std::string path = completed(listed);
    return path.starts_with('/') ? path : root + path;
  }

  std::string shown_root_;  // as the user gave it
  std::string root_;        // absolute, so that a change of working folder does no harm
  std::string template_;
};

class FileList : public Source, public StoredSource {
 public:
  FileList(Listing listing, Locator locator)
      : listing_(std::move(listing)), locator_(std::move(locator)) {}

  std::size_t size() const override { return listing_.paths.size(); }

  void read(std::size_t index, Sample& sample) const override {
    const std::string_view listed = listing_.paths[index];
    fill_columns(index, sample);
    try {
      read_file(locator_.path(listed), sample);
    } catch (const SampleError& error) {
      if (const auto found = locator_.find(listed)) return read_file(*found, sample);
      if (typical_bytes()) throw;
      throw SampleError(text(error.reason(), "; no listed file was found, so check root= (now ",
                             locator_.root(), ") and path_template= (such as '{}.jpg')"));
    }
  }

  std::string name(std::size_t index) const override {
    return locator_.name(listing_.paths[index]);
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    const std::string_view listed = listing_.paths[index];
    const std::uint64_t stamp = file_stamp(locator_.path(listed));
    return stamp != 0 ? stamp : file_stamp(locator_.find(listed).value_or(""));
  }

  /// By its first file, which tells the splits of one root apart.
  std::string location() const override {
    return size() == 0 ? locator_.root()
                       : "a list that starts with " + locator_.path(listing_.paths[0]);
  }

  SampleKey key(std::size_t index) const override {
    Sample sample;
    fill_columns(index, sample);
    const std::string_view listed = listing_.paths[index];
    return file_key(locator_.find(listed).value_or(locator_.path(listed)), sample);
  }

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
    return mean_of_some(size(), [&](std::size_t i) {
      return size_of_file(locator_.find(listing_.paths[i]).value_or(""));
    });
  }

  std::uint64_t digest() const override {
    // The folder that all paths share is where the dataset lies.
    std::string shared = locator_.completed(listing_.paths[0]);
    for (std::size_t i = 1; i < size() && !shared.empty(); ++i) {
      const std::string path = locator_.completed(listing_.paths[i]);
      shared.erase(std::ranges::mismatch(shared, path).in1, shared.end());
    }
    const std::size_t skipped = shared.rfind('/') + 1;
    Digest digest;
    for (std::size_t i = 0; i < size(); ++i) {
      const std::string path = locator_.completed(listing_.paths[i]);
      digest.add(std::string_view(path).substr(skipped));
      if (listing_.labels) add_value(digest, value_at(listing_.labels->values, i));
    }
    return digest.value();
  }

 private:
  void fill_columns(std::size_t index, Sample& sample) const {
    const std::string_view listed = listing_.paths[index];
    if (listing_.labels) sample.columns["label"] = value_at(listing_.labels->values, index);
    if (!listing_.path_column.empty()) sample.columns[listing_.path_column] = std::string(listed);
    for (const auto& [name, values] : listing_.columns)
      sample.columns[name] = value_at(values, index);
  }

  Listing listing_;
  Locator locator_;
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
}

std::string read_listing(const fs::path& path) {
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
    if (is_url(path.string())) {
      throw SourceError("it is a URL, and only local files can be read");
    }
    throw SourceError("the listing cannot be read: " + error.code().message());
  }
}

}  // namespace
}  // namespace pinfeed::detail::listing

namespace pinfeed {

std::shared_ptr<Source> read_file_list(const std::filesystem::path& listing,
                                       const FileListOptions& options) {
  using namespace detail::listing;
  check_options(options);
  const Locator locator(options.root.value_or(listing.parent_path()), options.path_template);
  const auto exists = [&](std::string_view listed) { return locator.find(listed).has_value(); };
  std::vector<std::string> warnings;
  std::shared_ptr<Source> source;
  try {
    const detail::HeldWarnings held(warnings);
    source =
        std::make_shared<FileList>(parse_listing(read_listing(listing), options, exists), locator);
  } catch (const SourceError& error) {
    throw SourceError(detail::text(listing.string(), ": ", error.what()));
  }
  for (const std::string& warning : warnings) detail::warn(listing.string() + ": " + warning);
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
  return std::make_shared<FileList>(make_listing(paths, options),
                                    Locator(options.root.value_or(""), options.path_template));
}

}  // namespace pinfeed
