#include "loader/recipe/recipe.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "circular_buffer/staging.h"
#include "core/arithmetic.h"
#include "core/spelling/number.h"
#include "core/text.h"
#include "loader/batches/mixed_labels.h"
#include "loader/recipe/refusals.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

using Kind = FieldSpec::Kind;

void require_count(std::string_view name, std::uint64_t value, std::uint64_t most) {
  if (value < 1 || value > most) {
    throw std::invalid_argument(text(name, " must be from 1 to ", most, ", not ", value));
  }
}

std::optional<std::size_t> count_in_environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr || *value == '\0') return {};
  const auto count = spelled_number<std::size_t>(value);
  if (!count) {
    throw std::invalid_argument(text("the environment's ", name, " is '", value, "', not a count"));
  }
  return count;
}

void fill_in_ranks(LoaderOptions& options) {
  if (!options.rank) options.rank = options.world_size == 1 ? 0 : count_in_environment("RANK");
  if (!options.world_size)
    options.world_size = options.rank ? count_in_environment("WORLD_SIZE") : 1;
  const std::size_t world_size = options.world_size.value_or(1);
  require_count("world_size", world_size, 1 << 24);
  if (!options.rank && world_size > 1) {
    throw std::invalid_argument("world_size is given, but the rank is unknown: give rank too");
  }
  if (options.rank >= world_size) {
    throw std::invalid_argument(text("rank must be below world_size, which is ", world_size,
                                     ", not ", options.rank.value_or(0)));
  }
  options.rank = options.rank.value_or(0);
  options.world_size = world_size;
}

LoaderOptions with_defaults(LoaderOptions options) {
  fill_in_ranks(options);
  if (options.threads == 0) options.threads = default_threads();
  require_count("batch_size", options.batch_size, 65535);  // the most rows that a CUDA grid has
  require_count("threads", options.threads, 1024);
  if (options.readers > 1024) throw std::invalid_argument("readers must be at most 1024");
  require_count("depth", options.depth, 64);
  require_count("pad_multiple", std::max(options.pad_multiple, 0), 4096);
  require_count("max_pixels", options.max_pixels, UINT64_MAX);
  if (options.integer_dtype != DType::int64 && options.integer_dtype != DType::int32) {
    throw std::invalid_argument("integer_dtype must be int64 or int32");
  }
  if (!options.warn) {
    options.warn = [](const std::string& message) { std::cerr << "pinfeed: " + message + "\n"; };
  }
  options.transfer = choose_transfer(options.device, options.transfer);
  return options;
}

std::optional<HostReason> why_host_only(const LoaderOptions& options) {
  const Device& device = options.device;
  if (device.is_host() && options.decode == Decode::device) {
    throw std::invalid_argument("decode 'device' needs a device, and this loader's is 'cpu'");
  }
  if (device.is_host() || options.decode == Decode::host) return HostReason::requested;
  if (options.color == Color::raw) return HostReason::format;
  // On a CPU the kernels are much slower than libjpeg-turbo.
  if (options.decode == Decode::automatic && !device.info().is_gpu) return HostReason::device;
  if (!can_decode_on(device)) return HostReason::device;
  return std::nullopt;
}

std::size_t count_samples(const Source* source) {
  if (source == nullptr) throw std::invalid_argument("the source is null");
  if (source->size() == 0) throw SourceError("the source has no samples");
  return source->size();
}

/// Refuses a view whose batch is larger than all of the machine's memory.
void require_room(std::size_t sample_bytes, const Sampling& sampling,
                  const LoaderOptions& options) {
  const std::uint64_t share = divide_up(sampling.positions(), options.world_size.value_or(1));
  const std::size_t bytes = sample_bytes * std::min(options.batch_size, share);
  const std::size_t memory = options.device.info().memory_bytes;
  if (bytes <= memory) return;
  throw std::invalid_argument(text("a batch takes ", mebibytes(bytes), ", and the machine has ",
                                   mebibytes(memory),
                                   ": lower batch_size or the size of the view"));
}

}  // namespace

Recipe::Recipe(std::shared_ptr<const Source> samples, const Graph& graph, LoaderOptions given)
    : source(std::move(samples)),
      options(with_defaults(std::move(given))),
      sampling(count_samples(source.get()), options),
      decoding{options.exif_orientation, options.allow_truncated, options.max_pixels,
               options.decoders, options.clip_deep_gray},
      views(GraphData::of(graph).outputs) {
  if (!options.max_errors) options.max_errors = std::max<std::size_t>(source->size() / 100, 10);
  if (views.empty()) {
    if (GraphData::of(graph).nodes.size() > 1) {
      throw std::invalid_argument("the graph has operators but no output: call Graph::output");
    }
    views.push_back({"image", {}, {}});
  }
  for (const View& view : views) {
    follows_landmarks |= view.outline.boxes_needed_by.has_value();
    if (is_raw()) continue;
    formats.emplace_back(view, options.dtype, options.layout, channels());
    if (view.outline.mixing) mixed_view = formats.size() - 1;
    if (view.outline.size && options.device.is_host())
      require_room(formats.back().sample_bytes(*view.outline.size), sampling, options);
  }

  choose_fields();
  refuse_conflicts(*this, GraphData::of(graph));
  placement = {options.device.info().name, !options.device.is_host() && !is_raw(),
               why_host_only(options), options.decode == Decode::automatic};
  placement.note_operators(views);
  for (const FieldSpec& field : fields) {
    if (!field.is_target() || field.kind == Kind::raw_view) continue;
    placement.targets.push_back({field.name, holds_masks(field) && !options.device.is_host()});
  }
  sampling.fill_buckets(*source, decoding);
}

void Recipe::choose_fields() {
  const std::vector<std::string> source_columns = source->columns();
  const FieldChoices choices{views, source_columns, targets, is_raw()};
  if (options.fields.empty()) options.fields = choices.default_names();
  fields = choices.look_up(options.fields);
  for (FieldSpec& field : fields) {
    makes_targets |= field.is_target();
    follows_landmarks |= field.is_of_objects() || field.kind == Kind::transform;
    if (field.kind != Kind::column) continue;
    columns.push_back(source_columns[field.which]);
    field.which = columns.size() - 1;
    if (field.name == "label" && mixed_view) {
      field.kind = Kind::mixed_label;
      label_mixing = label_mixing_for(views[*mixed_view].outline.mixing.value(), *source);
    }
  }
}

bool Recipe::is_list(const FieldSpec& field) const {
  const bool has_pictures = field.kind == Kind::view || field.is_target();
  return field.is_of_objects() || (has_pictures && batching().lists());
}

bool Recipe::holds_masks(const FieldSpec& field) const {
  return field.kind == Kind::instances ||
         (field.kind == Kind::companion &&
          targets.companions[field.which].kind == CompanionSpec::Kind::masks);
}

std::size_t Recipe::mask_fields() const {
  return std::ranges::count_if(fields, [&](const FieldSpec& field) { return holds_masks(field); });
}

std::unique_ptr<CachedSource> Recipe::open_cache() const {
  if (!has_cache()) return nullptr;
  return std::make_unique<CachedSource>(*source, options.cache, decoding, options.device,
                                        !placement.host_only, is_raw());
}

BatchSpec Recipe::batch_spec() const {
  constexpr std::size_t kUsualFileBytes = 128 << 10;
  const std::size_t typical_bytes =
      placement.has_device ? source->typical_bytes().value_or(kUsualFileBytes) : 0;
  // A mask has a byte for each pixel, and a photograph's file a quarter of that or more. A guess
  // will do, because masks that find no room cross the bus by themselves.
  constexpr std::size_t kMostForMasks = 128 << 20;
  constexpr std::size_t kTrailBytes = 8 << 10;
  const std::size_t mask_bytes =
      std::min(4 * typical_bytes + kTrailBytes, kMostForMasks / options.batch_size);
  return {std::span(views).first(formats.size()),
          formats,
          placement,
          options.batch_size,
          channels() == 1,
          typical_bytes,
          options.device,
          options.tuning,
          batching(),
          mask_fields() * mask_bytes};
}

}  // namespace pinfeed::detail
