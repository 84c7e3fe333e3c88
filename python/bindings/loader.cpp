#include "pinfeed/loader.h"

#include <pybind11/numpy.h>

#include <chrono>

#include "python/bindings/bindings.h"
#include "python/bindings/decoders.h"

namespace pinfeed::python {
namespace {

/// Stopping a loader joins its threads, which must not happen with the GIL held. Nor may it wait
/// for long: the garbage collector runs anywhere, even under a lock that a read in flight needs.
struct DeleteWithoutGil {
  struct OutOfPatience : std::exception {};

  void operator()(Loader* loader) const {
    const WithoutGil released;
    const std::unique_ptr<Loader> owned(loader);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    try {
      owned->close([&] {
        if (std::chrono::steady_clock::now() > deadline) throw OutOfPatience();
      });
    } catch (const OutOfPatience&) {  // its threads end by themselves
    }
  }
};
using LoaderHolder = std::unique_ptr<Loader, DeleteWithoutGil>;

/// A loader warns on the thread that takes a batch, while that does not hold the GIL.
thread_local std::vector<std::string> pending_warnings;

/// The next batch's fields in order, or None.
py::object next_fields(Epoch& epoch) {
  std::optional<Batch> batch;
  {
    const WithoutGil released;
    batch = epoch.next([&] { released.check_signals(); });
  }
  if (!batch) return py::none();
  py::list fields;
  for (const Batch::Field& field : batch->fields) {
    if (const auto* tensor = std::get_if<Tensor>(&field.value)) {
      fields.append(*tensor);
    } else {
      fields.append(to_strs(std::get<std::vector<std::string>>(field.value)));
    }
  }
  return fields;
}

py::dict stats_of(const Loader& loader) {
  const LoaderStats stats = [&] {
    const WithoutGil released;
    return loader.stats();
  }();
  using py::literals::operator""_a;
  return py::dict(
      "images"_a = stats.images, "batches"_a = stats.batches,
      "decoded_on_host"_a = stats.decoded_on_host, "decoded_on_device"_a = stats.decoded_on_device,
      "host_reasons"_a = stats.host_reasons, "consumer_wait_s"_a = stats.consumer_wait_s,
      "host_stage_s"_a = stats.host_stage_s, "device_stage_s"_a = stats.device_stage_s,
      "pinned_bytes"_a = stats.pinned_bytes, "device_bytes"_a = stats.device_bytes,
      "startup_wait_s"_a = stats.startup_wait_s, "wait_share"_a = stats.wait_share,
      "bottleneck"_a = stats.bottleneck);
}

py::list errors_of(const Loader& loader) {
  const std::vector<BadSample> errors = [&] {
    const WithoutGil released;
    return loader.errors();
  }();
  py::list list;
  for (const BadSample& bad : errors) {
    list.append(py::make_tuple(bad.index, to_str(bad.name), to_str(bad.reason)));
  }
  return list;
}

template <class T>
using Numbers = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::vector<T> to_vector(const Numbers<T>& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

void bind_samplers(py::class_<LoaderOptions>& options) {
  options
      .def("sample_weighted",
           [](LoaderOptions& self, const Numbers<double>& weights, std::size_t count) {
             self.sampler = WeightedSampler{to_vector(weights), count};
           })
      .def("sample_repeated", [](LoaderOptions& self,
                                 std::size_t repeats) { self.sampler = RepeatedSampler{repeats}; })
      .def("sample_indices",
           [](LoaderOptions& self, const Numbers<std::size_t>& indices) {
             self.sampler = IndexSampler{to_vector(indices)};
           })
      .def("sample_externally", [](LoaderOptions& self, std::string name) {
        self.sampler = ExternalSampler{std::move(name)};
      });
}

void bind_options(py::module_& module) {
  py::enum_<LastBatch>(module, "LastBatch")
      .value("keep", LastBatch::keep)
      .value("drop", LastBatch::drop)
      .value("pad", LastBatch::pad);
  py::enum_<DType>(module, "DType")
      .value("uint8", DType::uint8)
      .value("float32", DType::float32)
      .value("float16", DType::float16)
      .value("bfloat16", DType::bfloat16);
  py::enum_<Tuning>(module, "Tuning")
      .value("auto", Tuning::automatic)
      .value("off", Tuning::off)
      .value("fast", Tuning::fast)
      .value("wide", Tuning::wide);
  py::enum_<Layout>(module, "Layout")
      .value("nchw", Layout::nchw)
      .value("nhwc", Layout::nhwc)
      .value("channels_last", Layout::channels_last);
  py::enum_<Decode>(module, "Decode")
      .value("auto", Decode::automatic)
      .value("host", Decode::host)
      .value("device", Decode::device);
  py::enum_<OnError>(module, "OnError")
      .value("raise", OnError::raise)
      .value("replace", OnError::replace);
  py::enum_<Color>(module, "Color").value("rgb", Color::rgb).value("gray", Color::gray);
  py::enum_<Transfer>(module, "Transfer")
      .value("auto", Transfer::automatic)
      .value("host", Transfer::host)
      .value("copy", Transfer::copy)
      .value("map", Transfer::map)
      .value("svm", Transfer::svm);

  py::class_<LoaderOptions> options(module, "LoaderOptions");
  bind_samplers(options);
  options.def(py::init([] { return LoaderOptions{.decoders = python_decoders()}; }))
      .def_readwrite("batch_size", &LoaderOptions::batch_size)
      .def_readwrite("shuffle", &LoaderOptions::shuffle)
      .def_readwrite("seed", &LoaderOptions::seed)
      .def_readwrite("epoch_size", &LoaderOptions::epoch_size)
      .def_readwrite("rank", &LoaderOptions::rank)
      .def_readwrite("world_size", &LoaderOptions::world_size)
      .def_readwrite("last_batch", &LoaderOptions::last_batch)
      .def_readwrite("fields", &LoaderOptions::fields)
      .def_readwrite("dtype", &LoaderOptions::dtype)
      .def_readwrite("layout", &LoaderOptions::layout)
      .def_readwrite("color", &LoaderOptions::color)
      .def_readwrite("device", &LoaderOptions::device)
      .def_readwrite("decode", &LoaderOptions::decode)
      .def_readwrite("transfer", &LoaderOptions::transfer)
      .def_readwrite("tuning", &LoaderOptions::tuning)
      .def("use_int32", [](LoaderOptions& self) { self.integer_dtype = DType::int32; })
      .def_readwrite("threads", &LoaderOptions::threads)
      .def_readwrite("readers", &LoaderOptions::readers)
      .def_readwrite("on_error", &LoaderOptions::on_error)
      .def_readwrite("max_errors", &LoaderOptions::max_errors)
      .def_readwrite("depth", &LoaderOptions::depth)
      .def_readwrite("exif_orientation", &LoaderOptions::exif_orientation)
      .def_readwrite("allow_truncated", &LoaderOptions::allow_truncated)
      .def_readwrite("max_pixels", &LoaderOptions::max_pixels);
}

}  // namespace

void bind_loader(py::module_& module) {
  bind_options(module);
  module.def("take_warnings", [] { return to_strs(std::exchange(pending_warnings, {})); });
  py::class_<Epoch>(module, "Epoch").def("next", &next_fields);
  py::class_<Loader, LoaderHolder>(module, "Loader")
      .def(py::init([](std::shared_ptr<Source> source, const Graph& graph, LoaderOptions options) {
        options.warn = [](const std::string& message) { pending_warnings.push_back(message); };
        const WithoutGil released;
        return LoaderHolder(new Loader(std::move(source), graph, std::move(options)));
      }))
      .def("__len__", &Loader::size, ReleaseGil())
      .def("ranks",
           [](const Loader& self) {
             return std::pair(self.options().rank, self.options().world_size);
           })
      .def("fields", [](const Loader& self) { return self.options().fields; })
      .def("next_epoch", &Loader::next_epoch)
      .def("epoch", &Loader::epoch, ReleaseGil())
      .def("set_epoch", &Loader::set_epoch, ReleaseGil())
      .def("upcoming_epoch", &Loader::upcoming_epoch, ReleaseGil())
      .def("set_order",
           [](Loader& self, std::uint64_t epoch, const Numbers<std::size_t>& indices,
              const Numbers<std::size_t>& batch_sizes) {
             GivenOrder order{to_vector(indices), to_vector(batch_sizes)};
             const WithoutGil released;
             self.set_order(epoch, std::move(order));
           })
      .def("state_dict", &Loader::state_dict, ReleaseGil())
      .def("load_state_dict", &Loader::load_state_dict, ReleaseGil())
      .def("errors", &errors_of)
      .def("stats", &stats_of)
      .def("report", &Loader::report, ReleaseGil())
      .def("start_trace", &Loader::start_trace, ReleaseGil())
      .def("stop_trace", &Loader::stop_trace, ReleaseGil())
      .def("describe", &Loader::describe, ReleaseGil())
      .def("record_use", &Loader::record_use, ReleaseGil())
      .def("close", [](Loader& self) {
        const WithoutGil released;
        self.close([&] { released.check_signals(); });
      });
}

}  // namespace pinfeed::python
