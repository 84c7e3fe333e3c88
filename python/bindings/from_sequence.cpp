#include <pybind11/numpy.h>

#include <algorithm>

#include "core/stopwatch.h"
#include "pinfeed/source.h"
#include "python/bindings/call.h"
#include "sources/class_ids.h"

namespace pinfeed::python {
namespace {

/// `fetch(index)` gives the reason why the sample is bad, or its image and its label. The image is
/// a uint8 array: encoded with one axis, or pixels with three. Texts come as bytes.
class FromSequence : public Source {
 public:
  FromSequence(const py::function& fetch, std::size_t size, bool labelled,
               std::vector<std::string> classes)
      : fetch_(fetch),
        size_(size),
        labelled_(labelled),
        classes_(detail::ClassIds({}, std::move(classes), "FromSequence").names) {}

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
  }

  std::vector<std::string> columns() const override {
    if (!labelled_) return {};
    return {"label"};
  }

  std::vector<std::string> classes() const override { return classes_; }

 private:
  UserFunction fetch_;
  std::size_t size_;
  bool labelled_;
  std::vector<std::string> classes_;
};

}  // namespace

void bind_from_sequence(py::module_& module) {
  module.def("from_sequence",
             [](const py::function& fetch, std::size_t size, bool labelled,
                std::vector<std::string> classes) -> std::shared_ptr<Source> {
               return std::make_shared<FromSequence>(fetch, size, labelled, std::move(classes));
             });
}

}  // namespace pinfeed::python
