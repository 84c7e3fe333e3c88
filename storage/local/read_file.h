#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "pinfeed/sample.h"
#include "storage/url.h"

namespace pinfeed::detail {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

/// Reads a whole local file into sample.bytes. A file that is gone, forbidden or over 1 GiB is a
/// SampleError. Any other failure is the storage's: it is retried, and then a SourceError.
void read_file(const std::string& path, Sample& sample);

/// Nothing if it cannot be told.
std::optional<std::size_t> size_of_file(const std::string& path);

/// Throws SampleError if `what` has more than 1 GiB.
void check_sample_size(const char* what, std::size_t bytes);

/// Returns, after a pause, if reading `path` is worth another attempt. Throws as read_file does.
void pause_or_give_up(const std::string& path, const std::system_error& error, int attempt);

/// Gives `read`, which throws std::system_error, the retries and errors of read_file.
template <class Read>
auto with_retries(const std::string& path, const Read& read) {
  for (int attempt = 1;; ++attempt) {
    try {
      return read();
    } catch (const std::system_error& error) {
      pause_or_give_up(path, error, attempt);
    }
  }
}

}  // namespace pinfeed::detail
