#pragma once

#include <string>

#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// From `storage`, or else the AWS_* variables, or else the profile in AWS's two files.
struct S3Settings {
  /// Throws SourceError if the endpoint is no URL, a named profile is missing or a file is
  /// malformed.
  explicit S3Settings(const Storage& storage);

  std::string endpoint;  ///< with no slash at its end; empty for Amazon's
  std::string region;
  std::string certificates;  ///< empty if none are named
  Credentials credentials;   ///< empty if there are none
};

}  // namespace pinfeed::detail
