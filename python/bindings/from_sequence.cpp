#include <pybind11/numpy.h>

#include <algorithm>

#include "core/stopwatch.h"
#include "core/text.h"
#include "pinfeed/source.h"
#include "python/bindings/call.h"
#include "sources/labels.h"
#include "sources/sample_stamps.h"

namespace pinfeed::python {
namespace {

/// `picture` is a uint8 array: a file with one axis, or pixels with three. It is copied, because
/// the sequence may reuse its buffer and only the GIL can release one.
void copy_picture(const py::object& picture, Sample& sample) {
  const py::array_t<std::uint8_t, py::array::c_style> image(picture);
  std::copy_n(image.data(), image.size(), sample.allocate(image.size()).data());
  if (image.ndim() == 3) {
    sample.raw = {{static_cast<int>(image.shape(0)), static_cast<int>(image.shape(1))},
                  static_cast<int>(image.shape(2))};
  }
}

void copy_objects(const py::dict& item, const TargetSpec& spec, Objects& objects) {
  using Reals = py::array_t<double, py::array::c_style>;
  const Reals boxes(item["boxes"]);
  for (const double* at = boxes.data(); at != boxes.data() + boxes.size(); at += 4) {
    objects.boxes.push_back({at[0], at[1], at[2], at[3]});
  }
  if (spec.box_labels) objects.labels = item["box_labels"].cast<std::vector<std::int64_t>>();
  if (!spec.keypoints) return;
  const Reals points(item["keypoints"]);
  objects.keypoints_each = points.shape(1);
  for (const double* at = points.data(); at != points.data() + points.size(); at += 3) {
    objects.keypoints.push_back({at[0], at[1], at[2]});
  }
}

/// `fetch(index, keeps_depth)` gives the reason why the sample is bad, or a dict with the targets
/// among `parts`, the image, and perhaps a label. Texts come as bytes.
/// `stamp(index)` gives a number, or None if it cannot tell whether the item has changed.
class FromSequence : public Source {
 public:
  FromSequence(const py::function& fetch, const py::function& stamp, std::size_t size,
               const std::vector<std::string>& parts, std::vector<std::string> classes)
      : fetch_(fetch), stamp_(stamp), size_(size), labels_({}, std::move(classes), "FromSequence") {
    const auto has = [&](const char* part) { return std::ranges::count(parts, part) != 0; };
    labelled_ = has("label");
    targets_ = {
        .boxes = has("boxes"), .box_labels = has("box_labels"), .keypoints = has("keypoints")};
    if (has("mask")) targets_.companions.push_back({"mask"});
  }

  std::size_t size() const override { return size_; }

  void read(std::size_t index, Sample& sample) const override {
    detail::Stopwatch queueing;
    fetch_.with([&](py::handle fetch) {
      detail::seconds_queued_for_locks += queueing.lap();
      const py::object item = fetch(index, sample.keeps_depth);
      if (py::isinstance<py::bytes>(item)) throw SampleError(item.cast<std::string>());
      copy_picture(item["image"], sample);
      if (item.contains("label")) sample.columns["label"] = item["label"].cast<Value>();
      sample.companions.resize(targets_.companions.size());
      if (!targets_.companions.empty()) copy_picture(item["mask"], sample.companions[0]);
      if (targets_.boxes) copy_objects(item, targets_, sample.objects);
    });
    for (const std::int64_t id : sample.objects.labels) labels_.checked(id);
    const auto label = sample.columns.find("label");
    if (label == sample.columns.end() || labels_.classes().empty()) return;
    if (const auto* name = std::get_if<std::string>(&label->second)) {
      const std::optional<std::int64_t> id = labels_.find(*name);
      if (!id) {
        throw SourceError(detail::text("FromSequence: item ", index, " has the class '", *name,
                                       "', which is not among the classes given"));
      }
      label->second = *id;
    } else if (const auto* id = std::get_if<std::int64_t>(&label->second)) {
      labels_.checked(*id);
    }
  }

  std::uint64_t sample_stamp(std::size_t index) const override {
    std::optional<std::int64_t> stamp;
    stamp_.with([&](py::handle function) { stamp = function(index).cast<decltype(stamp)>(); });
    return stamp ? *stamp : detail::unknown_stamp();
  }

  std::vector<std::string> columns() const override {
    if (!labelled_) return {};
    return {"label"};
  }

  std::vector<std::string> classes() const override { return labels_.classes(); }
  TargetSpec target_spec() const override { return targets_; }

 private:
  UserFunction fetch_;
  UserFunction stamp_;
  std::size_t size_;
  bool labelled_ = false;
  TargetSpec targets_;
  detail::Labels labels_;
};

}  // namespace

void bind_from_sequence(py::module_& module) {
  module.def("from_sequence",
             [](const py::function& fetch, const py::function& stamp, std::size_t size,
                const std::vector<std::string>& parts,
                std::vector<std::string> classes) -> std::shared_ptr<Source> {
               return std::make_shared<FromSequence>(fetch, stamp, size, parts, std::move(classes));
             });
}

}  // namespace pinfeed::python
