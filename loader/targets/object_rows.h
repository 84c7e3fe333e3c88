// One sample's entries in the four lists of objects. Each leaves out the objects whose boxes `plan`
// has left with a side under 1.
#pragma once

#include "loader/targets/target_row.h"
#include "plan/plan.h"

namespace pinfeed::detail {

MadeArray box_row(const FullPlan& plan);
MadeArray label_row(const FullPlan& plan, const Objects& objects, DType dtype);
MadeArray keypoint_row(const FullPlan& plan, const Objects& objects);
PackedMasks instance_row(const FullPlan& plan, const Objects& objects, Size image);

}  // namespace pinfeed::detail
