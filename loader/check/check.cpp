#include "pinfeed/check.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>

#include "core/high_water.h"
#include "core/messages/progress.h"
#include "core/messages/warnings.h"
#include "core/text.h"
#include "loader/check/target_checker.h"
#include "loader/fetching/sweep.h"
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

  void add_mask_class(const std::string& name, std::int64_t value, CheckReport::MaskClass count) {
    CheckReport::MaskClass& total = report.mask_classes[name][value];
    total = {total.masks + count.masks, total.pixels + count.pixels};
  }

  void add(const Findings& other) {
    for (const auto& [warning, index] : other.warnings) note(warning, index);
    report.good += other.report.good;
    report.bytes += other.report.bytes;
    for (const auto& [format, count] : other.report.formats) report.formats[format] += count;
    for (const auto& [label, count] : other.report.labels) report.labels[label] += count;
    for (const auto& [size, count] : other.sizes) sizes[size] += count;
    report.bad.insert(report.bad.end(), other.report.bad.begin(), other.report.bad.end());
    for (const auto& [label, count] : other.report.box_labels) report.box_labels[label] += count;
    for (const auto& [name, classes] : other.report.mask_classes) {
      for (const auto& [value, count] : classes) add_mask_class(name, value, count);
    }
    std::ranges::copy(other.report.doubtful, std::back_inserter(report.doubtful));
  }
};

/// One thread's working memory.
struct CheckMemory {
  Sample sample;
  detail::DecodeBuffers buffers;
  detail::TargetChecker targets;
  std::size_t pixels = 0;  // of the latest image
};

/// What the threads share.
struct Survey {
  const Source& source;
  const CheckOptions& options;
  bool labelled = std::ranges::count(source.columns(), "label") != 0;
  TargetSpec targets = source.target_spec();
  detail::Sweep sweep{source, source.size()};
  std::atomic<std::size_t> done = 0;
  std::atomic<bool> interrupted = false;

  /// Returns the image's size and format.
  std::pair<Size, std::string> decode(CheckMemory& memory) const {
    const Sample& sample = memory.sample;
    if (options.raw) {
      const detail::ValueImage image(sample.bytes, options.decoding, sample.raw);
      memory.pixels = image.size().area() * image.bands();
      memory.targets.decode_planes(image);
      return {image.size(), "raw"};
    }
    const detail::EncodedImage image(sample.bytes, options.decoding, sample.raw);
    memory.pixels = image.size().area();
    image.decode(Rect::of(image.size()), memory.buffers);
    return {image.size(), std::string(image.format())};
  }

  void examine_targets(std::size_t index, Size image, CheckMemory& memory, Findings& found) const {
    const detail::TargetFindings own =
        memory.targets.examine(memory.sample, image, targets, options);
    for (const auto& [name, classes] : own.mask_pixels) {
      for (const auto& [value, pixels] : classes) found.add_mask_class(name, value, {1, pixels});
    }
    for (const std::int64_t label : memory.sample.objects.labels) ++found.report.box_labels[label];
    for (const std::string& doubt : own.doubts) {
      found.report.doubtful.push_back(
          {static_cast<std::int64_t>(index), source.name(index), doubt});
    }
  }

  void examine(std::size_t index, CheckMemory& memory, Findings& found) const {
    Sample& sample = memory.sample;
    sample.clear();
    sample.keeps_depth = options.raw;
    source.read(index, sample);
    const auto label = sample.columns.find("label");
    if (labelled && label == sample.columns.end()) throw SampleError("it has no 'label'");
    const auto [image, format] = decode(memory);
    examine_targets(index, image, memory, found);
    ++found.report.good;
    found.report.bytes += sample.bytes.size();
    ++found.report.formats[format];
    ++found.sizes[{image.height, image.width}];
    const auto* id = labelled ? std::get_if<std::int64_t>(&label->second) : nullptr;
    if (id != nullptr) ++found.report.labels[*id];
  }

  Findings work() {
    Findings found;
    CheckMemory memory;
    detail::HighWater high_water;
    detail::on_progress = [this] {
      if (interrupted) throw Error("interrupted");
    };
    for (; std::optional<detail::Sweep::Turn> turn = sweep.next(); ++done) {
      const std::size_t index = turn->index;
      const detail::UsingFetches using_fetches(turn->prefetched.fetches);
      memory.pixels = 0;
      std::vector<std::string> warnings;
      try {
        const detail::HeldWarnings held(warnings);
        examine(index, memory, found);
      } catch (const SampleError& error) {
        found.report.bad.push_back(
            {static_cast<std::int64_t>(index), source.name(index), error.reason()});
      } catch (...) {
        sweep.stop();
        throw;
      }
      for (const std::string& warning : warnings) found.note(warning, index);
      if (high_water.exceeds_need(memory.sample.bytes.size() + memory.pixels * sizeof(Pixel))) {
        memory = {};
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
  Survey survey{source, options};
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
    survey.sweep.stop();
    survey.interrupted = true;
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
  std::ranges::stable_sort(report.doubtful, {}, &BadSample::index);
  return report;
}

}  // namespace pinfeed
