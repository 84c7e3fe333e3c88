#include "pinfeed/check.h"

#include <cmath>

#include "core/stopwatch.h"
#include "core/text.h"
#include "python/bindings/decoders.h"
#include "python/bindings/interruptible.h"

namespace pinfeed::python {
namespace {

std::string label_for(std::size_t done, std::size_t total, double seconds) {
  std::string label = detail::text(done, "/", total);
  if (done == 0) return label;
  const double rate = static_cast<double>(done) / seconds;
  const long left = std::lround(static_cast<double>(total - done) / rate);
  return detail::text(label, ", ", std::lround(rate), "/s, ", left / 60, ":", left % 60 / 10,
                      left % 10, " left");
}

py::list as_tuples(const std::vector<BadSample>& samples) {
  py::list tuples;
  for (const BadSample& sample : samples) {
    tuples.append(py::make_tuple(sample.index, to_str(sample.name), to_str(sample.reason)));
  }
  return tuples;
}

py::dict check_source(const Source& source, std::size_t threads, bool allow_truncated,
                      std::uint64_t max_pixels, bool raw) {
  CheckOptions options{threads, {true, allow_truncated, max_pixels, python_decoders()}};
  options.raw = raw;
  const CheckReport report = [&] {
    const Interruptible released;
    detail::ProgressLine line;
    options.progress = [&, start = detail::Instant::clock::now()](std::size_t done) {
      const double seconds = detail::seconds_between(start, detail::Instant::clock::now());
      line.show(
          static_cast<double>(done) / static_cast<double>(std::max<std::size_t>(source.size(), 1)),
          label_for(done, source.size(), seconds));
    };
    return check(source, options);
  }();
  py::list sizes;
  for (const auto& [size, count] : report.sizes) {
    sizes.append(py::make_tuple(size.width, size.height, count));
  }
  py::list masks;
  for (const auto& [name, classes] : report.mask_classes) {
    for (const auto& [value, count] : classes) {
      masks.append(py::make_tuple(to_str(name), value, count.masks, count.pixels));
    }
  }
  using py::literals::operator""_a;
  return py::dict("good"_a = report.good, "bytes"_a = report.bytes, "formats"_a = report.formats,
                  "sizes"_a = sizes, "labels"_a = report.labels, "bad"_a = as_tuples(report.bad),
                  "box_labels"_a = report.box_labels, "masks"_a = masks,
                  "doubtful"_a = as_tuples(report.doubtful));
}

}  // namespace

void bind_check(py::module_& module) { module.def("check", &check_source); }

}  // namespace pinfeed::python
