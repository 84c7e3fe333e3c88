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

/// `fetch(index)` gives the reason why the sample is bad, or its image and its label. The image is
/// a uint8 array: encoded with one axis, or pixels with three. Texts come as bytes.
/// `stamp(index)` gives a number, or None if it cannot tell whether the item has changed.
class FromSequence : public Source {
 public:
  FromSequence(const py::function& fetch, const py::function& stamp, std::size_t size,
               bool labelled, std::vector<std::string> classes)
      : fetch_(fetch),
        stamp_(stamp),
        size_(size),
        labelled_(labelled),
        labels_({}, std::move(classes), "FromSequence") {}

  std::size_t size() const override { return size_; }

  void read(std::size_t index, Sample& sample) const override {
    detail::Stopwatch queueing;
    fetch_.with([&](py::handle fetch) {
      detail::seconds_queued_for_locks += queueing.lap();
      const py::object item = fetch(index);
      if (py::isinstance<py::bytes>(item)) throw SampleError(item.cast<std::string>());
      // A copy, because the sequence may reuse its buffer and only the GIL can release one.
      const py::array_t<std::uint8_t, py::array::c_style> image(item[py::int_(0)]);
      std::copy_n(image.data(), image.size(), sample.allocate(image.size()).data());
      if (image.ndim() == 3) {
        sample.raw = {{static_cast<int>(image.shape(0)), static_cast<int>(image.shape(1))},
                      static_cast<int>(image.shape(2))};
      }
      const py::object label = item[py::int_(1)];
      if (!label.is_none()) sample.columns["label"] = label.cast<Value>();
    });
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

 private:
  UserFunction fetch_;
  UserFunction stamp_;
  std::size_t size_;
  bool labelled_;
  detail::Labels labels_;
};

}  // namespace

void bind_from_sequence(py::module_& module) {
  module.def("from_sequence",
             [](const py::function& fetch, const py::function& stamp, std::size_t size,
                bool labelled, std::vector<std::string> classes) -> std::shared_ptr<Source> {
               return std::make_shared<FromSequence>(fetch, stamp, size, labelled,
                                                     std::move(classes));
             });
}

}  // namespace pinfeed::python
