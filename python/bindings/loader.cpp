#include "pinfeed/loader.h"

#include <chrono>

#include "python/bindings/bindings.h"
#include "python/bindings/interruptible.h"
#include "python/bindings/numbers.h"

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

/// A batch that does not count until it is confirmed.
struct TakenBatch {
  Epoch epoch;
  std::uint64_t number;
  py::list fields;
  py::dict lists;
};

std::optional<TakenBatch> take(Epoch& epoch) {
  std::optional<Epoch::Taken> taken;
  {
    const WithoutGil released;
    taken = epoch.take([&] { released.check_signals(); });
  }
  if (!taken) return {};
  py::list fields;
  for (const Batch::Field& field : taken->batch.fields) {
    if (const auto* tensor = std::get_if<Tensor>(&field.value)) {
      fields.append(*tensor);
    } else {
      fields.append(to_strs(std::get<std::vector<std::string>>(field.value)));
    }
  }
  py::dict lists;
  for (const auto& [name, tensors] : taken->batch.lists) lists[to_str(name)] = tensors;
  return TakenBatch{epoch, taken->number, fields, lists};
}

bool confirm(TakenBatch& taken) {
  const WithoutGil released;
  return taken.epoch.confirm(taken.number);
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
      "bottleneck"_a = stats.bottleneck, "resized_on_device"_a = stats.resized_on_device,
      "read_bytes"_a = stats.read_bytes, "cache_hits"_a = stats.cache_hits,
      "cache_bytes"_a =
          py::dict("device"_a = stats.cache_bytes.device, "memory"_a = stats.cache_bytes.memory,
                   "disk"_a = stats.cache_bytes.disk));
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

}  // namespace

void bind_loader(py::module_& module) {
  module.def("take_warnings", [] { return to_strs(std::exchange(pending_warnings, {})); });
  // Python runs signal handlers after a call, which would lose a batch just confirmed, but not
  // after reading a property.
  py::class_<TakenBatch>(module, "TakenBatch")
      .def_readonly("fields", &TakenBatch::fields)
      .def_readonly("lists", &TakenBatch::lists)
      .def_property_readonly("confirms", &confirm);
  py::class_<Epoch>(module, "Epoch").def("take", &take);
  py::class_<Loader, LoaderHolder>(module, "Loader")
      .def(py::init([](std::shared_ptr<Source> source, const Graph& graph, LoaderOptions options) {
        options.warn = [](const std::string& message) { pending_warnings.push_back(message); };
        const Interruptible released;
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
      .def("state_dict", &Loader::state_dict, py::call_guard<Interruptible>())
      .def("load_state_dict", &Loader::load_state_dict, py::call_guard<Interruptible>())
      .def("errors", &errors_of)
      .def("stats", &stats_of)
      .def("report", &Loader::report, ReleaseGil())
      .def("start_trace", &Loader::start_trace, ReleaseGil())
      .def("stop_trace", &Loader::stop_trace, ReleaseGil())
      .def("describe", &Loader::describe, ReleaseGil())
      .def("record_use", &Loader::record_use, ReleaseGil())
      .def("rest", &Loader::rest, ReleaseGil())
      .def("close", [](Loader& self) {
        const WithoutGil released;
        self.close([&] { released.check_signals(); });
      });
}

}  // namespace pinfeed::python
