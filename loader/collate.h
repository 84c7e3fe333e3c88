#pragma once

#include "loader/job.h"
#include "loader/recipe.h"

namespace pinfeed::detail {

/// Throws the error of the batch's first bad sample, or a SampleError if sizes are unequal.
void check_records(const Recipe& recipe, const Job& job);

/// Gathers a field other than a view from the records, on the host.
Batch::Field collate(const Recipe& recipe, const FieldSpec& field, const Job& job,
                     BufferPool& host_pool);

}  // namespace pinfeed::detail
