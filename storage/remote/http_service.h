#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// One HTTP request, as it is sent.
struct HttpCall {
  std::string url;
  bool is_head = false;
  /// Each is "Name: value".
  std::vector<std::string> headers{};
  /// What a call to S3 was signed with.
  std::string region{};
  Credentials credentials{};
};

/// The status line and the headers of a reply.
struct HttpHead {
  /// Empty if there is no such header. `name` is in lower case.
  std::string_view operator[](std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }

  long status = 0;
  std::map<std::string, std::string, std::less<>> headers;
};

/// What differs between a plain web server and S3. Safe on any thread, and it never waits.
class HttpService {
 public:
  virtual ~HttpService() = default;

  /// The call for a request, with its credentials.
  virtual HttpCall address(const Request& request, bool is_head) = 0;
  /// Whether a call that was refused may work when it is addressed again.
  virtual bool learns_from(const Request&, const HttpCall&, const HttpHead&) { return false; }
  /// What to check after a 401 or a 403.
  virtual std::string advice_on_refusal() const = 0;
};

}  // namespace pinfeed::detail
