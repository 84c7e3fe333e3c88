#pragma once

#include <memory>

#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// For s3:// URLs. It reads the environment and AWS's files now.
std::unique_ptr<Remote> s3_client(const Storage& storage);

}  // namespace pinfeed::detail
