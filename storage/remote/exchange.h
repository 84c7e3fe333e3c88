#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/remote/http_service.h"
#include "storage/remote/links.h"

namespace pinfeed::detail {

/// The HTTP calls that one fetch takes: what to send next, and what each reply means. It knows no
/// sockets and no clock.
class Exchange {
 public:
  /// What is to happen after a call.
  struct Outcome {
    enum class Next { nothing, call_again, retry };

    Next next = Next::nothing;
    /// For a retry: what went wrong, and how long the server asked to be left alone.
    std::string fault{};
    std::chrono::duration<double> pause{0};
  };

  Exchange(std::shared_ptr<Fetch> fetch, HttpService& service, Links& links);

  Fetch& fetch() const { return *fetch_; }
  bool is_abandoned() const { return fetch_.use_count() == 1; }

  /// Null if it must wait a moment for another exchange.
  const HttpCall* next_call();
  void take_header(std::string_view line);
  /// False if the rest of the body is not wanted. The call then counts as complete.
  bool take_body(std::string_view bytes);
  /// For a call that got a whole reply. With Next::nothing, the fetch has been finished or failed.
  Outcome conclude();

  /// The next call asks where the URL leads now, in case the server at its link is dead.
  void drop_link() const;
  /// Fails the fetch with a SourceError that names its URL.
  void fail(const std::string& cause) const;

 private:
  Outcome follow_redirect();
  Outcome accept();
  Outcome refuse();
  /// The size and the version that the reply gives the whole file.
  FileInfo stated_info() const;
  /// "status 403 (AccessDenied)".
  std::string stated_fault() const;
  void fail_as_changed() const;

  std::shared_ptr<Fetch> fetch_;
  HttpService& service_;
  Links& links_;

  /// Some servers and signed links refuse HEAD, and its refusals give no reason.
  bool may_use_head_ = true;
  RedirectLink link_;            // empty unless the call goes where a redirect led
  bool link_is_new_ = false;     // this exchange got it, and has not tried it yet
  bool was_redirected_ = false;  // the call goes to such a link, and not to one that was kept
  int redirects_ = 0;
  int readdressed_ = 0;

  HttpCall call_;
  HttpHead head_;
  std::vector<std::uint8_t> body_;
  bool is_too_long_ = false;
};

}  // namespace pinfeed::detail
