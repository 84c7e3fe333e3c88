#include "pinfeed/loader.h"
#include "python/bindings/decoders.h"
#include "python/bindings/numbers.h"

namespace pinfeed::python {
namespace {

void bind_samplers(py::class_<LoaderOptions>& options) {
  options
      .def("sample_weighted",
           [](LoaderOptions& self, const Numbers<double>& weights, std::size_t count) {
             self.sampler = WeightedSampler{to_vector(weights), count};
           })
      .def("sample_repeated", [](LoaderOptions& self,
                                 std::size_t repeats) { self.sampler = RepeatedSampler{repeats}; })
      .def("sample_blocks",
           [](LoaderOptions& self, std::size_t window) { self.sampler = BlockSampler{window}; })
      .def("sample_indices",
           [](LoaderOptions& self, const Numbers<std::size_t>& indices) {
             self.sampler = IndexSampler{to_vector(indices)};
           })
      .def("sample_buckets",
           [](LoaderOptions& self, const std::vector<std::pair<int, int>>& sizes) {
             AspectBuckets sampler;
             for (const auto& [height, width] : sizes) sampler.buckets.push_back({height, width});
             self.sampler = std::move(sampler);
           })
      .def("sample_externally", [](LoaderOptions& self, std::string name) {
        self.sampler = ExternalSampler{std::move(name)};
      });
}

}  // namespace

void bind_loader_options(py::module_& module) {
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
  py::enum_<Color>(module, "Color")
      .value("rgb", Color::rgb)
      .value("gray", Color::gray)
      .value("raw", Color::raw);
  py::enum_<Unequal>(module, "Unequal")
      .value("raise", Unequal::raise)
      .value("pad", Unequal::pad)
      .value("list", Unequal::list);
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
      .def_readwrite("unequal", &LoaderOptions::unequal)
      .def_readwrite("pad_multiple", &LoaderOptions::pad_multiple)
      .def_readwrite("mask_fill", &LoaderOptions::mask_fill)
      .def_readwrite("color", &LoaderOptions::color)
      .def_readwrite("device", &LoaderOptions::device)
      .def_readwrite("decode", &LoaderOptions::decode)
      .def_readwrite("transfer", &LoaderOptions::transfer)
      .def_readwrite("tuning", &LoaderOptions::tuning)
      .def("use_cache",
           [](LoaderOptions& self, std::optional<std::size_t> memory, std::size_t device,
              std::size_t disk, const std::filesystem::path& folder) {
             self.cache = {memory.value_or(Cache::kModestShare), device, disk, folder};
           })
      .def("use_int32", [](LoaderOptions& self) { self.integer_dtype = DType::int32; })
      .def_readwrite("threads", &LoaderOptions::threads)
      .def_readwrite("readers", &LoaderOptions::readers)
      .def_readwrite("on_error", &LoaderOptions::on_error)
      .def_readwrite("max_errors", &LoaderOptions::max_errors)
      .def_readwrite("depth", &LoaderOptions::depth)
      .def_readwrite("exif_orientation", &LoaderOptions::exif_orientation)
      .def_readwrite("allow_truncated", &LoaderOptions::allow_truncated)
      .def_readwrite("max_pixels", &LoaderOptions::max_pixels)
      .def_readwrite("clip_deep_gray", &LoaderOptions::clip_deep_gray);
}

}  // namespace pinfeed::python
