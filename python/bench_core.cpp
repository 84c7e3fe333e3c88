// pinfeed._bench.core: the measuring core of `pinfeed bench`, as a Python module.
#include <algorithm>
#include <bit>
#include <boost/crc.hpp>

#include "benchmark/file_server.h"
#include "benchmark/run.h"
#include "loader/pipeline/ready_queue.h"
#include "python/bindings/bindings.h"

namespace pinfeed::python {
namespace {

using namespace bench;

/// Drives a pinfeed._bench.contender.Feed. The measuring core runs without the GIL.
class PythonFeed final : public Feed {
 public:
  explicit PythonFeed(const py::object& feed)
      : feed_(feed),
        prefetch_(feed.attr("prefetch").cast<std::size_t>()),
        burst_(feed.attr("burst").cast<std::size_t>()) {}

  ~PythonFeed() override {  // NOLINT(bugprone-exception-escape): Python's errors are caught
    const py::gil_scoped_acquire gil;
    try {
      feed_.attr("batches").attr("close")();
    } catch (py::error_already_set& error) {
      error.discard_as_unraisable("closing a feed");
    }
    feed_ = py::object();
  }

  std::size_t next() override {
    const py::gil_scoped_acquire gil;
    const py::object first = feed_.attr("batches").attr("__next__")()[py::int_(0)];
    return py::len(py::isinstance<py::list>(first) ? py::object(first[py::int_(0)]) : first);
  }

  void finish() override {
    const py::gil_scoped_acquire gil;
    feed_.attr("finish")();
  }

  std::size_t prefetch() const override { return prefetch_; }
  std::size_t burst() const override { return burst_; }

  StageSeconds stage_seconds() const override {
    const py::gil_scoped_acquire gil;
    return feed_.attr("stage_seconds")().cast<StageSeconds>();
  }

  std::size_t cache_hits() const override {
    const py::gil_scoped_acquire gil;
    return feed_.attr("cache_hits")().cast<std::size_t>();
  }

  std::size_t fetched_bytes() const override {
    const py::gil_scoped_acquire gil;
    return feed_.attr("fetched_bytes")().cast<std::size_t>();
  }

 private:
  py::object feed_;
  std::size_t prefetch_;
  std::size_t burst_;
};

/// Takes a handle, which can be copied without the GIL. The caller keeps it alive.
Contender contender_of(const py::handle python) {
  const auto text = [&](const char* name) { return python.attr(name).cast<std::string>(); };
  Contender contender{.name = text("name"),
                      .device = text("device"),
                      .open =
                          [python](std::size_t threads) {
                            const py::gil_scoped_acquire gil;
                            return std::make_unique<PythonFeed>(python.attr("open")(threads));
                          },
                      .recipe = text("recipe"),
                      .note = text("note"),
                      .filling_items = python.attr("filling_items").cast<std::size_t>(),
                      .left_out = text("left_out")};
  if (!python.attr("distance").is_none()) {
    const auto [mean, largest] = python.attr("distance").cast<std::pair<double, double>>();
    contender.distance = Distance{mean, largest};
  }
  if (python.attr("explain_failure").is_none()) return contender;
  contender.explain_failure = [python](const std::exception_ptr& failure) {
    const py::gil_scoped_acquire gil;
    try {
      std::rethrow_exception(failure);
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_Exception)) throw;  // Ctrl-C
      return python.attr("explain_failure")(error.value()).cast<std::string>();
    }
  };
  return contender;
}

Report run(const Settings& settings, const Dataset& dataset,
           const std::vector<py::object>& from_python) {
  std::vector<Contender> contenders(from_python.size());
  std::ranges::transform(from_python, contenders.begin(), contender_of);
  const WithoutGil released;
  return run_throughput(settings, dataset, contenders, [&] { released.check_signals(); });
}

/// TFRecord's masked CRC-32C. It is Boost's, so that the copy checks the reader's own.
std::uint32_t tfrecord_checksum(std::string_view data) {
  const std::uint32_t crc =
      boost::crc<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true>(data.data(), data.size());
  return std::rotr(crc, 15) + 0xa282ead8;
}

void bind_bench(py::module_& module) {
  module.attr("CROP_SIDE") = kCropSide;
  module.attr("COMPARED_FILES") = kComparedFiles;
  module.attr("BATCHES_PAST_RING") = detail::kMostBatchesAhead;

  py::class_<Settings>(module, "Settings")
      .def(py::init<>())
      .def_readwrite("data", &Settings::data)
      .def_readwrite("recipes", &Settings::recipes)
      .def_readwrite("device", &Settings::device)
      .def_readwrite("threads", &Settings::threads)
      .def_readwrite("batch_size", &Settings::batch_size)
      .def_readwrite("dtype", &Settings::dtype)
      .def_readwrite("layout", &Settings::layout)
      .def_readwrite("decode", &Settings::decode)
      .def_readwrite("transfer", &Settings::transfer)
      .def_readwrite("caches", &Settings::caches)
      .def_readwrite("train", &Settings::train)
      .def_readwrite("depth", &Settings::depth)
      .def_readwrite("files", &Settings::files)
      .def_readwrite("seconds", &Settings::seconds)
      .def_readwrite("rounds", &Settings::rounds)
      .def_readwrite("compare", &Settings::compare)
      .def_readwrite("against", &Settings::against)
      .def("chosen_recipes", &Settings::chosen_recipes)
      .def("compares_with", &Settings::compares_with)
      .def("device_cache_bytes",
           [](const Settings& self) { return self.cache_in("device").device; })
      .def("check", &Settings::check);

  py::class_<Dataset, Source, std::shared_ptr<Dataset>>(module, "Dataset")
      .def(py::init<const Settings&>(), ReleaseGil())
      .def(py::init<const Settings&, const std::shared_ptr<Source>&>(), py::keep_alive<1, 3>())
      .def("once", [](const Dataset& self) { return std::const_pointer_cast<Source>(self.once()); })
      .def("paths", &Dataset::paths);

  py::class_<Report>(module, "Report")
      .def_readonly("tables", &Report::tables)
      .def_readonly("json", &Report::json);

  module.def("recipe_graph", &recipe_graph);
  module.def("run", &run);
  module.def(
      "serve_files",
      [](int listener, const std::filesystem::path& folder, double delay_s) {
        serve_files(listener, folder, std::chrono::duration<double>(delay_s));
      },
      ReleaseGil());
  module.def("tfrecord_checksum", &tfrecord_checksum);
}

}  // namespace
}  // namespace pinfeed::python

PYBIND11_MODULE(core, module) {
  using namespace pinfeed::python;
  // The main module defines Source and Graph, and knows how to raise pinfeed's errors in Python.
  const py::capsule translator = py::module_::import("pinfeed._native").attr("error_translator");
  py::register_local_exception_translator(
      reinterpret_cast<py::ExceptionTranslator>(translator.get_pointer()));
  bind_bench(module);
}
