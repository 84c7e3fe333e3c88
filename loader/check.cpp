#include "pinfeed/check.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>

#include "core/high_water.h"
#include "core/text.h"
#include "core/warnings.h"
#include "decoders/encoded_image.h"
#include "pinfeed/error.h"

namespace pinfeed {
namespace {

/// What one thread found.
struct Findings {
  CheckReport report;
  std::map<std::pair<int, int>, std::size_t> sizes;
  std::map<std::string, std::size_t> warnings;  // each with the first sample that it is about

  void note(const std::string& warning, std::size_t index) {
    std::size_t& first = warnings.try_emplace(warning, index).first->second;
    first = std::min(first, index);
  }

  void add(const Findings& other) {
    for (const auto& [warning, index] : other.warnings) note(warning, index);
    report.good += other.report.good;
    report.bytes += other.report.bytes;
    for (const auto& [format, count] : other.report.formats) report.formats[format] += count;
    for (const auto& [label, count] : other.report.labels) report.labels[label] += count;
    for (const auto& [size, count] : other.sizes) sizes[size] += count;
    report.bad.insert(report.bad.end(), other.report.bad.begin(), other.report.bad.end());
  }
};

/// What the threads share.
struct Survey {
  const Source& source;
  const DecodeOptions& decoding;
  std::size_t size;
  bool labelled;
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;

  void stop() { next = size; }

  void examine(const Sample& sample, detail::DecodeBuffers& buffers, std::size_t& pixels,
               Findings& found) const {
    const auto label = sample.columns.find("label");
    if (labelled && label == sample.columns.end()) throw SampleError("it has no 'label'");
    const detail::EncodedImage image(sample.bytes, decoding, sample.raw);
    pixels = image.size().area();
    image.decode(Rect::of(image.size()), buffers);
    ++found.report.good;
    found.report.bytes += sample.bytes.size();
    ++found.report.formats[std::string(image.format())];
    ++found.sizes[{image.size().height, image.size().width}];
    const auto* id = labelled ? std::get_if<std::int64_t>(&label->second) : nullptr;
    if (id != nullptr) ++found.report.labels[*id];
  }

  Findings work() {
    Findings found;
    Sample sample;
    detail::DecodeBuffers buffers;
    detail::HighWater high_water;
    for (std::size_t index = next++; index < size; index = next++, ++done) {
      std::size_t pixels = 0;
      std::vector<std::string> warnings;
      try {
        const detail::HeldWarnings held(warnings);
        sample.clear();
        source.read(index, sample);
        examine(sample, buffers, pixels, found);
      } catch (const SampleError& error) {
        found.report.bad.push_back(
            {static_cast<std::int64_t>(index), source.name(index), error.reason()});
      } catch (...) {
        stop();
        throw;
      }
      for (const std::string& warning : warnings) found.note(warning, index);
      if (high_water.exceeds_need(sample.bytes.size() + pixels * sizeof(Pixel))) {
        sample = {};
        buffers = {};
      }
    }
    return found;
  }
};

}  // namespace

CheckReport check(const Source& source, const CheckOptions& options) {
  if (options.threads > 1024) {
    throw std::invalid_argument(
        detail::text("threads must be at most 1024, not ", options.threads));
  }
  Survey survey{source, options.decoding, source.size(),
                std::ranges::count(source.columns(), "label") != 0};
  const auto show_progress = [&] {
    if (options.progress) options.progress(survey.done);
  };
  Findings all;
  // Their destructors join the threads.
  std::vector<std::future<Findings>> threads(options.threads != 0 ? options.threads
                                                                  : default_threads());
  try {
    for (auto& thread : threads) thread = std::async(std::launch::async, &Survey::work, &survey);
    for (auto& thread : threads) {
      while (thread.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        show_progress();
      }
      all.add(thread.get());
    }
  } catch (...) {
    survey.stop();
    throw;
  }
  show_progress();

  for (const auto& [warning, index] : all.warnings)
    detail::warn(detail::warning_about(source.name(index), warning));
  CheckReport report = std::move(all.report);
  for (const auto& [size, count] : all.sizes) {
    report.sizes.push_back({{size.first, size.second}, count});
  }
  std::ranges::stable_sort(report.sizes, std::greater(), &CheckReport::SizeCount::count);
  std::ranges::sort(report.bad, {}, &BadSample::index);
  return report;
}

}  // namespace pinfeed
