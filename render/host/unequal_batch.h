#pragma once

#include "render/batch_writer.h"

namespace pinfeed::detail {

/// A batch on the host whose rows may differ in size, to be padded or listed.
std::unique_ptr<OpenBatch> unequal_host_batch(const BatchSpec& spec, BufferPool& pool,
                                              std::size_t rows);

}  // namespace pinfeed::detail
