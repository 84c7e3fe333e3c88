#include "pinfeed/sources/arrays.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/text.h"
#include "sources/class_ids.h"
#include "sources/page_in.h"
#include "sources/value_digest.h"

namespace pinfeed {
namespace {

using detail::text;

class Arrays : public Source {
 public:
  Arrays(ImageArray images, ArraysOptions options) : images_(std::move(images)) {
    const std::ptrdiff_t pixel = images_.channels, row = pixel * images_.size.width;
    const std::array<std::ptrdiff_t, 4> dense{row * images_.size.height, row, pixel, 1};
    strides_ = images_.strides.value_or(dense);
    if (images_.channels == 1) strides_[3] = 1;
    dense_rows_ = strides_[2] == pixel && strides_[3] == 1;
    dense_images_ = dense_rows_ && strides_[1] == row;
    classes_ = detail::ClassIds({}, std::move(options.classes), "Arrays").names;
    std::visit([&](auto& labels) { take(labels); }, options.labels);
  }

  std::size_t size() const override { return images_.count; }

  void read(std::size_t index, Sample& sample) const override {
    if (labelled_) sample.columns["label"] = labels_[index];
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
    if (!labelled_) return {};
    return {"label"};
  }

  std::vector<std::string> classes() const override { return classes_; }

  std::optional<std::vector<std::int64_t>> labels() const override {
    if (!labelled_) return std::nullopt;
    std::vector<std::int64_t> ids;
    for (const Value& label : labels_) {
      if (!std::holds_alternative<std::int64_t>(label)) return std::nullopt;
      ids.push_back(std::get<std::int64_t>(label));
    }
    return ids;
  }

  std::optional<std::size_t> typical_bytes() const override { return image_bytes(); }

  std::uint64_t digest() const override {
    detail::Digest digest;
    digest.add(size()).add(images_.size.height).add(images_.size.width).add(images_.channels);
    for (const Value& label : labels_) detail::add_value(digest, label);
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

  void take(std::monostate) {}

  void take(std::vector<std::string>& names) {
    const std::set<std::string> distinct(names.begin(), names.end());
    const std::vector<std::string> found(distinct.begin(), distinct.end());
    const detail::ClassIds classes(found, classes_, "Arrays");
    classes_ = classes.names;
    std::vector<std::int64_t> ids;
    for (const std::string& name : names) {
      ids.push_back(classes.ids[std::ranges::lower_bound(found, name) - found.begin()]);
    }
    take(ids);
  }

  template <class Label>
  void take(std::vector<Label>& labels) {
    if (labels.size() != size()) {
      throw std::invalid_argument(
          text("Arrays: there are ", size(), " images but ", labels.size(), " labels"));
    }
    labelled_ = true;
    labels_.reserve(size());
    for (Label& label : labels) {
      if constexpr (std::is_integral_v<Label>) {
        if (!classes_.empty() && label >= std::ssize(classes_)) {
          throw std::invalid_argument(text("Arrays: label ", labels_.size(), " is ", label,
                                           ", but classes has only ", classes_.size(), " names"));
        }
      }
      labels_.emplace_back(std::move(label));
    }
  }

  ImageArray images_;
  std::array<std::ptrdiff_t, 4> strides_{};
  bool dense_rows_ = false;
  bool dense_images_ = false;
  bool labelled_ = false;
  std::vector<Value> labels_;
  std::vector<std::string> classes_;
};

}  // namespace

std::shared_ptr<Source> arrays(ImageArray images, ArraysOptions options) {
  if (images.data == nullptr && images.count > 0) {
    throw std::invalid_argument("Arrays: the data is null");
  }
  if (images.size.height < 1 || images.size.width < 1) {
    throw std::invalid_argument("Arrays: the images are " + detail::describe(images.size));
  }
  if (images.channels < 1 || images.channels > 4) {
    throw std::invalid_argument(text("Arrays: channels must be 1 to 4, not ", images.channels));
  }
  return std::make_shared<Arrays>(std::move(images), std::move(options));
}

}  // namespace pinfeed
