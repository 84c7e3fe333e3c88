#include "pinfeed/pinfeed.h"
#include "plan/divide_levels.h"
#include "plan/operators/pad_then_crop.h"
#include "python/bindings/bindings.h"

namespace pinfeed::python {
namespace {

/// Refuses an operator that can stand neither before Normalize nor after it. Some arguments, such
/// as a value to erase with, suit only one of the two.
void check_alone(const Operator& op) {
  try {
    detail::FullOutline levels;
    op.outline(levels);
  } catch (const std::invalid_argument& complaint) {
    try {
      detail::FullOutline normalized;
      normalized.normalization.emplace();
      op.outline(normalized);
    } catch (const std::invalid_argument&) {
      throw std::invalid_argument(complaint.what());
    }
  }
}

/// Binds a factory for T that takes its fields in order, and checks them at once.
template <class T, class... Fields>
void add(py::module_& operators) {
  operators.def(T::name.data(), [](Fields... fields) {
    Operator op = T{std::move(fields)...};
    check_alone(op);
    return op;
  });
}

void bind_argument_types(py::module_& operators) {
  py::class_<Size>(operators, "Size").def(py::init<int, int>());
  py::class_<Range>(operators, "Range").def(py::init<double, double>());
  py::class_<Padding>(operators, "Padding").def(py::init<int, int, int, int>());
  py::class_<Fill>(operators, "Fill").def(py::init<int, int, int>());
  py::enum_<Interpolation>(operators, "Interpolation")
      .value("nearest", Interpolation::nearest)
      .value("bilinear", Interpolation::bilinear)
      .value("bicubic", Interpolation::bicubic)
      .value("lanczos", Interpolation::lanczos)
      .value("box", Interpolation::box)
      .value("hamming", Interpolation::hamming);
  py::enum_<PaddingMode>(operators, "PaddingMode")
      .value("constant", PaddingMode::constant)
      .value("edge", PaddingMode::edge)
      .value("reflect", PaddingMode::reflect)
      .value("symmetric", PaddingMode::symmetric);
  py::enum_<AutoAugmentPolicy>(operators, "AutoAugmentPolicy")
      .value("imagenet", AutoAugmentPolicy::imagenet)
      .value("cifar10", AutoAugmentPolicy::cifar10)
      .value("svhn", AutoAugmentPolicy::svhn);
}

}  // namespace

void bind_operators(py::module_& module) {
  const py::class_<Operator> opaque(module, "Operator");
  py::class_<Node>(module, "Node").def("then", &Node::then);
  py::class_<Graph>(module, "Graph")
      .def(py::init<>())
      .def("input", &Graph::input)
      .def("output", &Graph::output);

  py::module_ operators = module.def_submodule("operators");
  bind_argument_types(operators);
  bind_lambda(operators);
  using Pair = std::optional<std::array<double, 2>>;
  using MaybeRange = std::optional<Range>;
  add<AutoAugment, AutoAugmentPolicy, Interpolation, Fill>(operators);
  add<CenterCrop, Size>(operators);
  add<ColorJitter, MaybeRange, MaybeRange, MaybeRange, MaybeRange>(operators);
  add<CutMix, double, std::optional<int>, double>(operators);
  add<detail::DivideLevels>(operators);
  add<FitBucket, Interpolation, bool>(operators);
  add<GaussianBlur, Size, Range>(operators);
  add<Grayscale, int>(operators);
  add<LetterBox, Size, Fill>(operators);
  add<MixUp, double, std::optional<int>, double>(operators);
  add<Normalize, std::vector<double>, std::vector<double>>(operators);
  add<Pad, Padding, Fill, PaddingMode>(operators);
  add<detail::PadThenCrop, Size, Padding, Fill, PaddingMode>(operators);
  add<PillowBlur, Range>(operators);
  add<RandAugment, int, int, int, Interpolation, Fill>(operators);
  add<RandomAdjustSharpness, double, double>(operators);
  add<RandomAffine, Range, Pair, MaybeRange, MaybeRange, MaybeRange, Interpolation, Fill, Pair>(
      operators);
  add<RandomApply, std::vector<Operator>, double>(operators);
  add<RandomAutocontrast, double>(operators);
  add<RandomChoice, std::vector<Operator>, std::vector<double>>(operators);
  add<RandomCrop, Size, Padding, bool, Fill, PaddingMode>(operators);
  add<RandomEqualize, double>(operators);
  add<RandomErasing, double, Range, Range, std::vector<double>>(operators);
  add<RandomGrayscale, double>(operators);
  add<RandomHorizontalFlip, double>(operators);
  add<RandomInvert, double>(operators);
  add<RandomIoUCrop, double, double, double, double, std::vector<double>, int>(operators);
  add<RandomPerspective, double, double, Interpolation, Fill>(operators);
  add<RandomPhotometricDistort, Range, Range, Range, Range, double>(operators);
  add<RandomPosterize, int, double>(operators);
  add<RandomResize, int, int, Interpolation>(operators);
  add<RandomResizedCrop, Size, Range, Range, Interpolation>(operators);
  add<RandomRotation, Range, Interpolation, bool, Pair, Fill>(operators);
  add<RandomShortestSize, std::vector<int>, std::optional<int>, Interpolation>(operators);
  add<RandomSolarize, double, double>(operators);
  add<RandomVerticalFlip, double>(operators);
  add<RandomZoomOut, Fill, Range, double>(operators);
  add<Resize, decltype(Resize::size), Interpolation, std::optional<int>>(operators);
  add<ScaleJitter, Size, Range, Interpolation>(operators);
  add<TimmAugment, std::string, Interpolation, Fill>(operators);
  add<TrivialAugmentWide, int, Interpolation, Fill>(operators);
}

}  // namespace pinfeed::python
