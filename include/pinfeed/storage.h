#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>

namespace pinfeed {

/// How a source reaches http://, https:// and s3:// URLs. What is left unset comes from the usual
/// AWS_* variables and files, which are read when the source is made.
struct Storage {
  /// An S3 service other than Amazon's, such as "http://localhost:9000". It is path-style.
  std::string endpoint{};
  std::string region{};
  /// Sent with every request, but not after a redirect to another host or port.
  std::map<std::string, std::string> headers{};
  /// The most requests in flight. By default as many as keep the loader fed, up to 1,024 or half
  /// the process's limit on open files.
  std::optional<std::size_t> connections{};
  /// For one attempt at a request. It starts again with every 256 KiB that arrive. A first
  /// attempt that takes far longer than recent ones is retried sooner.
  std::chrono::duration<double> timeout{30};
};

}  // namespace pinfeed
