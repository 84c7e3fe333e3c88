#pragma once

#include "loader/pipeline/job.h"
#include "loader/recipe/recipe.h"

namespace pinfeed::detail {

/// Throws the error of the batch's first bad sample, or a SampleError if sizes are unequal and may
/// not be.
void check_records(const Recipe& recipe, const Job& job);

/// Throws a SampleError about `odd`, which does not go with the batch's first sample.
[[noreturn]] void refuse_pair(const Recipe& recipe, const Record& first, const Record& odd,
                              const std::string& odd_is, const std::string& first_is);

/// The size of each row of a view, and that of the batch with its padding.
std::vector<Size> sizes_of(const Job& job, std::size_t view);
Size canvas_of(const Recipe& recipe, const Job& job, std::size_t view);

/// Gathers a field other than a view or a target from the records, on the host.
Batch::Field collate(const Recipe& recipe, const FieldSpec& field, const Job& job,
                     BufferPool& host_pool);

}  // namespace pinfeed::detail
