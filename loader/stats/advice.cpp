#include "loader/stats/advice.h"

#include <cmath>

#include "core/arithmetic.h"
#include "core/text.h"
#include "sources/combined/source_memo.h"

namespace pinfeed::detail {
namespace {

using Advice = std::vector<std::string>;

std::string more_threads(const LoaderOptions& options) {
  const std::size_t cores = default_threads();
  if (options.threads >= cores) {
    return text("Give this process more cores: it has ", cores, ", and threads is ",
                options.threads, ".");
  }
  return text("Raise threads from ", options.threads, ": this process has ", cores, " cores.");
}

std::string more_depth(const LoaderOptions& options, std::string_view why) {
  return text("Raise depth from ", options.depth, ": ", why, ".");
}

std::string what_needs_the_host(const Placement& placement) {
  if (!placement.host_operator) return "Avoid resizes that shrink a side hundreds of times.";
  return *placement.host_operator + " runs only on the host: use built-in operators instead.";
}

/// JPEG cannot hold raw values, and is no remedy for images that come from the cache.
bool jpeg_would_help(const Counts& counts, const LoaderOptions& options) {
  return options.color != Color::raw && counts.cache_hits <= counts.images / 2;
}

Advice on_decoders(const StageTimes& times, const Counts& counts, const Recipe& recipe) {
  const LoaderOptions& options = recipe.options;
  Advice advice;
  if (!options.device.info().is_gpu) {
    // Looking for one would start its driver, after which the process could not fork.
    advice.emplace_back("If there is a GPU, set device=\"auto\": it can decode and augment.");
  } else if (options.decode == Decode::host) {
    advice.emplace_back("Set decode=\"auto\", so that the GPU decodes what the host cannot.");
  }
  const auto kept = [&](HostReason reason, const std::string& why) {
    const double share =
        static_cast<double>(counts.on_host(reason)) / static_cast<double>(counts.images);
    if (!(share > 0.01)) return;
    advice.push_back(
        text(std::lround(100 * share), "% of the images cannot be decoded on the device. ", why));
  };
  kept(HostReason::transforms, what_needs_the_host(recipe.placement));
  if (jpeg_would_help(counts, options)) kept(HostReason::format, "Store them as baseline JPEG.");
  kept(HostReason::no_room, "They did not fit: lower batch_size, or store smaller images.");
  advice.push_back(more_threads(options));
  if (options.readers == 0 && times.blocked_s > times.host_work_s() / 5) {
    advice.emplace_back("Raise readers from 0: the decoder threads also wait for storage.");
  }
  advice.emplace_back("Store images nearer to the size that training uses.");
  return advice;
}

Advice on_bus(const Counts& counts, const LoaderOptions& options) {
  Advice advice;
  const bool sends_pixels =
      options.decode == Decode::host || counts.on_host(HostReason::format) > counts.images / 2;
  if (sends_pixels && options.color != Color::raw) {
    advice.emplace_back(
        "Load baseline JPEGs with decode=\"device\": they then cross the bus compressed.");
  }
  advice.emplace_back("Crop or resize to a smaller size, or use fewer views.");
  return advice;
}

Advice on_kernels(const StageTimes& times, const Recipe& recipe) {
  const LoaderOptions& options = recipe.options;
  if (!options.device.info().is_gpu) {
    return {"This device is no GPU. Set device=\"auto\", which takes a GPU or else the host."};
  }
  Advice advice;
  if (times.device_decode_s() > times.finish_s) {
    advice.emplace_back("Decoding takes most of it: with cores to spare, set decode=\"host\".");
  } else {
    advice.emplace_back("Augmenting takes most of it: use fewer or smaller views and filters.");
    if (options.dtype != DType::uint8 && options.dtype != DType::float16 &&
        options.dtype != DType::bfloat16) {
      advice.emplace_back("If batches are float32, a 16-bit dtype halves what is written.");
    }
  }
  if (options.device.info().kind == DeviceKind::opencl) {
    advice.emplace_back("If the model runs on CUDA, set device=\"cuda\" to share its context.");
  }
  return advice;
}

}  // namespace

std::optional<std::string> advice_on_cache(Limit limit, const Counts& recent,
                                           const Recipe& recipe) {
  const bool saves_time = limit != Limit::repairs && limit != Limit::bus &&
                          limit != Limit::kernels && limit != Limit::launches;
  if (!saves_time || recent.cache_hits >= recent.images - recent.images / 50) return {};
  const std::size_t samples = std::min(recipe.source->size(), whole_of(*recipe.source).size());
  const std::size_t bytes = recent.bytes_in_cache / recent.images * samples;
  const std::size_t mebibytes = divide_up<std::size_t>(bytes + bytes / 16 + 1, 1 << 20);
  const std::string size = mebibytes < 10 << 10
                               ? text(mebibytes, "MiB")
                               : text(divide_up<std::size_t>(mebibytes, 1024), "GiB");
  if (!recipe.has_cache()) {
    return text("Set cache=pf.Cache(memory=\"", size,
                "\"), or disk=, to keep the whole dataset: later epochs then read nothing and "
                "decode less.");
  }
  return text(100 * recent.cache_hits / recent.images,
              "% of the images came from the cache, which fills in the first epoch. The whole "
              "dataset needs ",
              size, ".");
}

std::vector<std::string> advice_on(Limit limit, const Period& recent, const Recipe& recipe) {
  const LoaderOptions& options = recipe.options;
  const std::string faster_storage = "Copy the data to faster storage, such as a local disk.";
  switch (limit) {
    case Limit::readers:
      return {text("Raise readers from ", options.readers,
                   ", if the storage can serve more reads at once."),
              faster_storage};
    case Limit::read_work:
      return {more_threads(options),
              "The source computes or copies while it reads. If it runs Python, one thread does "
              "so at a time: return encoded bytes, or use a built-in source."};
    case Limit::slow_reads:
      return {more_depth(options, "each batch waits for its slowest read"), faster_storage};
    case Limit::decoders:
      return on_decoders(recent.times, recent.counts, recipe);
    case Limit::slow_decodes:
      return {more_depth(options, "each batch waits for its slowest image"),
              "Store the largest images at a smaller size."};
    case Limit::repairs:
      return {
          "Set decode=\"host\": images that the device flags are decoded again, on one thread."};
    case Limit::bus:
      return on_bus(recent.counts, options);
    case Limit::kernels:
      return on_kernels(recent.times, recipe);
    case Limit::launches:
      return {text("Raise batch_size from ", options.batch_size,
                   ": the fixed cost of each batch sets the pace.")};
  }
  return {};
}

}  // namespace pinfeed::detail
