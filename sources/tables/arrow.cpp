#include "sources/tables/arrow.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "sources/value_digest.h"
#include "storage/local/page_in.h"
#include "storage/store.h"

namespace pinfeed::detail {
namespace {

class Arrow : public Source, public StoredSource {
 public:
  Arrow(ArrowTable table, std::vector<std::string> classes)
      : table_(std::move(table)), store_(table_.storage) {
    if (const auto found = table_.columns.find("label"); found != table_.columns.end()) {
      label_ = &found->second;
    }
    if (label_ != nullptr && label_->type().element == 's') {
      std::set<std::string_view> distinct;
      for (std::size_t index = 0; index < size(); ++index) {
        if (const auto name = label_->bytes(row_of(index))) distinct.insert(*name);
      }
      table_.label_names = {distinct.begin(), distinct.end()};
      if (classes.empty()) warn_of_odd_names(table_.label_names, table_.source_name);
    } else if (classes.empty()) {
      // The table's own class names already have ids, which models were trained with, so they are
      // not sorted as other sources' names are.
      classes = table_.label_names;
    }
    labels_ = Labels(table_.label_names, std::move(classes), table_.source_name);
    prepare_files();
  }

  std::size_t size() const override { return table_.size; }

  void read(std::size_t index, Sample& sample) const override {
    const std::size_t row = row_of(index);
    check_label(row);
    for (const auto& [name, column] : table_.columns) {
      // A null is left out, so that it makes the sample bad only if its column is asked for.
      if (auto value = &column == label_ ? label(row) : column.value(row)) {
        sample.columns[name] = std::move(*value);
      }
    }
    if (table_.read_image && table_.read_image(row, sample)) return;
    if (const auto bytes = encoded(row)) {
      sample.bytes = {reinterpret_cast<const std::uint8_t*>(bytes->data()), bytes->size()};
      page_in(sample.bytes);
    } else if (const auto file = path(row)) {
      store_.read_file(path_from(folder_, *file), sample);
    } else {
      throw SampleError("its image is null");
    }
  }

  std::string name(std::size_t index) const override {
    try {
      if (const auto file = path(row_of(index))) return shown_file(*file);
    } catch (const SampleError&) {  // the row is damaged, and its error needs a name
    }
    return text("row ", index);
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    for (const auto& column : table_.columns) names.push_back(column.first);
    return names;
  }

  std::vector<std::string> classes() const override { return labels_.classes(); }

  std::uint64_t sample_stamp(std::size_t index) const override {
    const std::string file = file_of(index);
    return file.empty() ? content_stamp(*this, index) : file_stamp(store_, file);
  }

  // A table may lie in memory, so the caches know its samples by their contents.
  std::string location() const override { return {}; }
  SampleKey key(std::size_t /*index*/) const override {
    throw std::logic_error("a table's samples have no keys");
  }

  void locate(std::size_t index, Wanted& wanted) const override {
    if (!has_files_) return;
    if (const std::string file = file_of(index); !file.empty()) store_.locate(file, wanted);
  }
  bool needs_fetching_ahead() const override { return is_remote_; }

  std::optional<std::vector<std::int64_t>> labels() const override {
    if (label_ == nullptr) return std::nullopt;
    const ArrowType& type = label_->type();
    if (type.list || type.element == 'f' || type.element == 'd') return std::nullopt;
    std::vector<std::int64_t> all(size());
    for (std::size_t index = 0; index < size(); ++index) {
      all[index] = std::get<std::int64_t>(label(row_of(index)).value_or(kNoClass));
    }
    return all;
  }

  std::optional<std::size_t> typical_bytes() const override {
    return is_remote_ ? remote_bytes_ : measure_some();
  }

  std::uint64_t digest() const override {
    Digest digest;
    for (std::size_t index = 0; index < size(); ++index) {
      try {
        const std::size_t row = row_of(index);
        if (const auto bytes = encoded(row)) {
          digest.add(bytes->size());
        } else {
          const std::string file = spelled_as_on_disk(path(row).value_or(""));
          digest.add(file.substr(file.rfind('/') + 1));
        }
        if (const auto value = label_ ? label(row) : std::nullopt) add_value(digest, *value);
      } catch (const SampleError&) {
        digest.add(index);
      }
    }
    return digest.value();
  }

 private:
  std::size_t row_of(std::size_t index) const {
    return table_.rows.empty() ? index : table_.rows[index];
  }
  std::optional<std::string_view> encoded(std::size_t row) const {
    return table_.encoded ? table_.encoded->bytes(row) : std::nullopt;
  }
  std::optional<std::string_view> path(std::size_t row) const {
    return table_.path ? table_.path->bytes(row) : std::nullopt;
  }

  /// The absolute path of the sample's image. Empty if the table holds the image, or is damaged.
  std::string file_of(std::size_t index) const {
    try {
      const std::size_t row = row_of(index);
      if (const auto file = path(row); file && !encoded(row)) return path_from(folder_, *file);
    } catch (const SampleError&) {  // it is reported when the sample is read
    }
    return {};
  }

  /// Prepares the store for images that are files of their own. If some rows spread over the table
  /// all hold their images, the other rows are not looked at.
  void prepare_files() {
    if (table_.read_image) return;  // Parquet's paths are mostly just the images' names
    const auto file = [&](std::size_t index) { return file_of(index); };
    has_files_ =
        table_.path && !std::ranges::all_of(some_indices(size()), &std::string::empty, file);
    is_remote_ = has_files_ && store_.prepare(size(), file);
    if (is_remote_) remote_bytes_ = measure_some();
  }

  std::optional<std::size_t> measure_some() const {
    const std::vector<std::size_t> indices = some_indices(size());
    std::vector<std::string> files(indices.size());
    std::ranges::transform(indices, files.begin(), [&](std::size_t i) { return file_of(i); });
    const std::vector<Store::Probe> probes = store_.probe(files);
    return mean_of_some(indices.size(), [&](std::size_t i) -> std::optional<std::size_t> {
      try {
        const auto bytes = encoded(row_of(indices[i]));
        return bytes ? bytes->size() : probes[i].size;
      } catch (const SampleError&) {
        return {};
      }
    });
  }

  /// How many ids the column may hold; 0 for any.
  std::size_t id_count() const {
    return labels_.ids().empty() ? labels_.classes().size() : labels_.ids().size();
  }

  void check_label(std::size_t row) const {
    if (label_ == nullptr || id_count() == 0 || label_->type().element == 's') return;
    const std::optional<Value> value = label_->value(row);
    const auto* id = value ? std::get_if<std::int64_t>(&*value) : nullptr;
    if (id != nullptr) Labels::checked(*id, id_count());
  }

  /// A row's label, with class names turned into ids. Nothing if it is null, or an id of no class.
  std::optional<Value> label(std::size_t row) const {
    std::optional<Value> value = label_->value(row);
    if (!value || id_count() == 0) return value;
    if (const auto* name = std::get_if<std::string>(&*value)) return labels_.id_of(*name);
    const auto* id = std::get_if<std::int64_t>(&*value);
    if (id == nullptr || *id < 0) return value;
    if (std::cmp_greater_equal(*id, id_count())) return std::nullopt;
    return labels_.ids().empty() ? *id : labels_.ids()[*id];
  }

  ArrowTable table_;
  // Fixed now, so that a change of working folder does no harm.
  std::string folder_ = std::filesystem::current_path();
  Store store_;
  bool has_files_ = false;
  bool is_remote_ = false;
  std::optional<std::size_t> remote_bytes_;  // typical_bytes, if finding it takes requests
  const ArrowColumn* label_ = nullptr;
  Labels labels_;  // its ids() are for each of table_.label_names
};

}  // namespace

std::shared_ptr<Source> arrow(ArrowTable table, std::vector<std::string> classes) {
  return std::make_shared<Arrow>(std::move(table), std::move(classes));
}

}  // namespace pinfeed::detail
