#include "sources/tables/arrays.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/text.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"
#include "sources/value_digest.h"
#include "storage/local/page_in.h"

namespace pinfeed {
namespace {

using detail::LabelOf;
using detail::text;

void check_images(const ImageArray& images) {
  if (images.data == nullptr && images.count > 0) {
    throw std::invalid_argument("Arrays: the data is null");
  }
  if (images.size.height < 1 || images.size.width < 1) {
    throw std::invalid_argument("Arrays: the images are " + detail::describe(images.size));
  }
  if (images.channels < 1 || images.channels > 4) {
    throw std::invalid_argument(text("Arrays: channels must be 1 to 4, not ", images.channels));
  }
}

class Arrays : public Source {
 public:
  /// `label_of` is empty if there are no labels.
  Arrays(ImageArray images, LabelOf label_of, std::size_t label_count, detail::Labels labels)
      : images_(std::move(images)), label_of_(std::move(label_of)), labels_(std::move(labels)) {
    check_images(images_);
    const std::ptrdiff_t pixel = images_.channels, row = pixel * images_.size.width;
    const std::array<std::ptrdiff_t, 4> dense{row * images_.size.height, row, pixel, 1};
    strides_ = images_.strides.value_or(dense);
    if (images_.channels == 1) strides_[3] = 1;
    dense_rows_ = strides_[2] == pixel && strides_[3] == 1;
    dense_images_ = dense_rows_ && strides_[1] == row;
    if (label_of_ && label_count != size()) {
      throw std::invalid_argument(
          text("Arrays: there are ", size(), " images but ", label_count, " labels"));
    }
    if (labels_.classes().empty()) return;
    if (const auto fault =
            labels_.first_fault(stored_ids().value_or(std::vector<std::int64_t>{}))) {
      throw std::invalid_argument("Arrays: " + *fault);
    }
  }

  std::size_t size() const override { return images_.count; }

  void read(std::size_t index, Sample& sample) const override {
    if (label_of_) {
      const Value& label = sample.columns["label"] = label_of_(index);
      if (const auto* id = std::get_if<std::int64_t>(&label); id != nullptr && *id >= 0)
        labels_.checked(*id);
    }
    sample.raw = RawImage{images_.size, images_.channels};
    const std::uint8_t* image = images_.data + static_cast<std::ptrdiff_t>(index) * strides_[0];
    if (dense_images_) {
      sample.bytes = {image, image_bytes()};
      detail::page_in(sample.bytes);
    } else {
      gather(image, sample.allocate(image_bytes()).data());
    }
  }

  std::vector<std::string> columns() const override {
    if (!label_of_) return {};
    return {"label"};
  }

  std::vector<std::string> classes() const override { return labels_.classes(); }
  std::uint64_t sample_stamp(std::size_t index) const override {
    return detail::content_stamp(*this, index);
  }

  std::optional<std::vector<std::int64_t>> labels() const override {
    std::optional<std::vector<std::int64_t>> ids = stored_ids();
    for (std::size_t i = 0; ids && i < ids->size(); ++i) (*ids)[i] = labels_.listed((*ids)[i]);
    return ids;
  }

  std::optional<std::size_t> typical_bytes() const override { return image_bytes(); }

  std::uint64_t digest() const override {
    detail::Digest digest;
    digest.add(size()).add(images_.size.height).add(images_.size.width).add(images_.channels);
    for (std::size_t i = 0; label_of_ && i < size(); ++i) detail::add_value(digest, label_of_(i));
    return digest.value();
  }

 private:
  std::size_t image_bytes() const { return images_.size.area() * images_.channels; }

  void gather(const std::uint8_t* image, std::uint8_t* out) const {
    const auto [height, width] = images_.size;
    const int channels = images_.channels;
    const auto [to_image, to_row, to_pixel, to_channel] = strides_;
    for (int y = 0; y < height; ++y, out += std::ptrdiff_t{width} * channels) {
      const std::uint8_t* row = image + y * to_row;
      if (dense_rows_) {
        std::copy_n(row, width * channels, out);
        continue;
      }
      for (int c = 0; c < channels; ++c) {
        for (std::ptrdiff_t x = 0; x < width; ++x) {
          out[x * channels + c] = row[x * to_pixel + c * to_channel];
        }
      }
    }
  }

  std::optional<std::vector<std::int64_t>> stored_ids() const {
    if (!label_of_) return std::nullopt;
    std::vector<std::int64_t> ids;
    for (std::size_t i = 0; i < images_.count; ++i) {
      const Value label = label_of_(i);
      if (!std::holds_alternative<std::int64_t>(label)) return std::nullopt;
      ids.push_back(std::get<std::int64_t>(label));
    }
    return ids;
  }

  ImageArray images_;
  LabelOf label_of_;
  detail::Labels labels_;
  std::array<std::ptrdiff_t, 4> strides_{};
  bool dense_rows_ = false;
  bool dense_images_ = false;
};

/// Makes the source for each kind of ArraysOptions::labels.
struct WithLabels {
  ImageArray& images;
  std::vector<std::string>& classes;

  std::shared_ptr<Source> operator()(std::monostate /*none*/) const {
    return detail::arrays(std::move(images), {}, 0, std::move(classes));
  }

  std::shared_ptr<Source> operator()(std::vector<std::string>& names) const {
    const std::set<std::string> distinct(names.begin(), names.end());
    const std::vector<std::string> found(distinct.begin(), distinct.end());
    if (classes.empty()) detail::warn_of_odd_names(found, "Arrays");
    const detail::Labels labels(found, classes, "Arrays");
    classes = labels.classes();
    std::vector<std::int64_t> ids;
    ids.reserve(names.size());
    for (const std::string& name : names) ids.push_back(labels.id_of(name));
    return (*this)(ids);
  }

  template <class Number>
  std::shared_ptr<Source> operator()(std::vector<Number>& numbers) const {
    const std::size_t count = numbers.size();
    LabelOf label_of = [kept = std::move(numbers)](std::size_t index) {
      return Value(kept[index]);
    };
    return detail::arrays(std::move(images), std::move(label_of), count, std::move(classes));
  }
};

}  // namespace

std::shared_ptr<Source> detail::arrays(ImageArray images, LabelOf label_of, std::size_t count,
                                       std::vector<std::string> classes) {
  return std::make_shared<Arrays>(std::move(images), std::move(label_of), count,
                                  Labels({}, std::move(classes), "Arrays"));
}

std::shared_ptr<Source> arrays(ImageArray images, ArraysOptions options) {
  return std::visit(WithLabels{images, options.classes}, options.labels);
}

}  // namespace pinfeed
