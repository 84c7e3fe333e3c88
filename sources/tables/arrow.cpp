#include "sources/tables/arrow.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"
#include "sources/typical_bytes.h"
#include "sources/value_digest.h"
#include "storage/page_in.h"
#include "storage/read_file.h"

namespace pinfeed::detail {
namespace {

class Arrow : public Source {
 public:
  Arrow(ArrowTable table, std::vector<std::string> classes) : table_(std::move(table)) {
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
      // Unlike other sources' names, these already have ids, which models were trained with.
      classes = table_.label_names;
    }
    labels_ = Labels(table_.label_names, std::move(classes), table_.source_name);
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
      if (is_url(*file)) {
        throw SourceError(text(*file,
                               ": URLs cannot be read; store the images in the dataset or "
                               "in local files"));
      }
      read_file((folder_ / *file).string(), sample);
    } else {
      throw SampleError("its image is null");
    }
  }

  std::string name(std::size_t index) const override {
    try {
      if (const auto file = path(row_of(index))) return std::string(*file);
    } catch (const SampleError&) {  // a damaged row needs a name most of all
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
    try {
      const std::size_t row = row_of(index);
      if (const auto file = path(row); file && !encoded(row)) return file_stamp(folder_ / *file);
    } catch (const SampleError&) {  // reading it says so too
    }
    return content_stamp(*this, index);
  }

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
    return mean_of_some(size(), [&](std::size_t i) -> std::optional<std::size_t> {
      try {
        const std::size_t row = row_of(i);
        if (const auto bytes = encoded(row)) return bytes->size();
        return size_of_file(folder_ / path(row).value_or(""));
      } catch (const std::runtime_error&) {
        return {};
      }
    });
  }

  std::uint64_t digest() const override {
    Digest digest;
    for (std::size_t index = 0; index < size(); ++index) {
      try {
        const std::size_t row = row_of(index);
        if (const auto bytes = encoded(row)) {
          digest.add(bytes->size());
        } else {
          const std::string_view file = path(row).value_or("");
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

  /// Nothing if it is null, or an id that no class has.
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
  std::filesystem::path folder_ = std::filesystem::current_path();
  const ArrowColumn* label_ = nullptr;
  Labels labels_;  // its ids() are for each of table_.label_names
};

}  // namespace

std::shared_ptr<Source> arrow(ArrowTable table, std::vector<std::string> classes) {
  return std::make_shared<Arrow>(std::move(table), std::move(classes));
}

}  // namespace pinfeed::detail
