#pragma once

#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// A request with no body, in the parts that AWS's Signature Version 4 covers.
struct UnsignedRequest {
  bool is_head;
  std::string host;   ///< with the port, if the URL has one
  std::string path;   ///< encoded
  std::string query;  ///< encoded, and sorted by name
  std::string region;
  /// The user's. S3 requires those that start with "x-amz-" to be signed.
  const std::map<std::string, std::string>& headers;
};

/// The header lines that sign it. libcurl's own signing leaves out a header that S3 requires, and
/// differs between its versions.
std::vector<std::string> signing_headers(const UnsignedRequest& request,
                                         const Credentials& credentials, std::time_t now);

}  // namespace pinfeed::detail
