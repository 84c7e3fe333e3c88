#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cached_source.h"
#include "loader/order/order.h"
#include "loader/recorded_source.h"
#include "pinfeed/loader.h"
#include "render/batch_writer.h"

namespace pinfeed::detail {

struct FieldSpec {
  enum class Kind { view, column, index, name, valid, crop, mixed_label };
  std::string name;
  Kind kind;
  std::size_t which = 0;  ///< among the recipe's views or columns
};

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
  std::vector<OutputFormat> formats;  ///< for each view
  std::vector<std::string> columns;   ///< those that fields ask for
  std::vector<FieldSpec> fields;
  /// The view that has MixUp or CutMix, if any.
  std::optional<std::size_t> mixed_view;
  /// How that view mixes labels, if they are asked for. With no `num_classes`, labels are vectors.
  std::optional<Mixing> label_mixing;
  Placement placement;

  int channels() const { return options.color == Color::gray ? 1 : 3; }
  BatchSpec batch_spec() const;
  bool has_cache() const {
    return (options.cache.memory | options.cache.device | options.cache.disk) != 0;
  }
  /// Null if it has none.
  std::unique_ptr<CachedSource> open_cache() const;
};

}  // namespace pinfeed::detail
