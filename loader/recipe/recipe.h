#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cached_source.h"
#include "loader/order/order.h"
#include "loader/recipe/fields.h"
#include "loader/recording/recorded_source.h"
#include "pinfeed/loader.h"
#include "render/batch_writer.h"

namespace pinfeed::detail {

/// A loader's arguments, checked and worked out. It never changes, so every thread reads it freely.
struct Recipe {
  /// Throws std::invalid_argument for a wrong argument.
  Recipe(std::shared_ptr<const Source> samples, const Graph& graph, LoaderOptions given);
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;

  std::shared_ptr<const Source> source;
  /// The source, if it gives the plans too. The views' operators then draw nothing.
  const RecordedSource* recorded = dynamic_cast<const RecordedSource*>(source.get());
  LoaderOptions options;  ///< with defaults filled in
  Sampling sampling;
  DecodeOptions decoding;
  std::vector<View> views;
  std::vector<OutputFormat> formats;  ///< for each view, unless they are raw
  TargetSpec targets = source->target_spec();
  std::vector<std::string> columns;  ///< those that fields ask for
  std::vector<FieldSpec> fields;
  /// The view that has MixUp or CutMix, if any.
  std::optional<std::size_t> mixed_view;
  /// How that view mixes labels, if they are asked for. With no `num_classes`, labels are vectors.
  std::optional<Mixing> label_mixing;
  Placement placement;
  /// Whether TargetMaker makes some field.
  bool makes_targets = false;
  /// Whether plans carry Landmarks.
  bool follows_landmarks = false;

  int channels() const { return options.color == Color::gray ? 1 : 3; }
  bool is_raw() const { return options.color == Color::raw; }
  Batching batching() const { return {options.unequal, options.pad_multiple}; }
  /// Whether a field has a tensor for each row.
  bool is_list(const FieldSpec& field) const;
  /// How many fields hold masks or instances.
  std::size_t mask_fields() const;
  BatchSpec batch_spec() const;
  bool has_cache() const {
    return (options.cache.memory | options.cache.device | options.cache.disk) != 0;
  }
  /// Null if the options ask for no cache.
  std::unique_ptr<CachedSource> open_cache() const;

 private:
  void choose_fields();
  bool holds_masks(const FieldSpec& field) const;
};

}  // namespace pinfeed::detail
