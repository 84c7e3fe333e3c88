#pragma once

#include <string>
#include <vector>

#include "pinfeed/loader.h"
#include "plan/view.h"

namespace pinfeed::detail {

struct FieldSpec {
  enum class Kind {
    view,
    // Gathered from the records.
    column,
    index,
    name,
    valid,
    crop,
    size,
    transform,
    mixed_label,
    // Made by TargetMaker.
    raw_view,
    companion,
    boxes,
    box_labels,
    instances,
    keypoints,
  };

  bool is_target() const { return kind >= Kind::raw_view; }
  bool is_of_objects() const { return kind >= Kind::boxes; }

  std::string name;
  Kind kind;
  std::size_t which = 0;  ///< among the views, the companions or the columns
};

/// What a loader could be asked for.
struct FieldChoices {
  const std::vector<View>& views;
  const std::vector<std::string>& columns;
  const TargetSpec& targets;
  bool is_raw;

  std::vector<std::string> default_names() const;
  /// Throws std::invalid_argument for a name that is unknown or given twice.
  std::vector<FieldSpec> look_up(const std::vector<std::string>& names) const;
};

}  // namespace pinfeed::detail
