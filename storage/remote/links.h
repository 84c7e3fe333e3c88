#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/stopwatch.h"

namespace pinfeed::detail {

/// Where a URL redirects to.
struct RedirectLink {
  std::string url;
  /// What the redirect said of the file, for a server at the link that says nothing.
  std::string version{};
};

/// The links of the files that are read in ranges. Hubs limit how often a URL may be resolved, so a
/// link is kept until it is refused, and then only one request resolves it. Safe on any thread.
class Links {
 public:
  /// The link's URL is empty if `url` itself is to be asked. Nothing while another request does.
  std::optional<RedirectLink> of(const std::string& url) {
    const std::lock_guard lock(mutex_);
    const auto found = known_.find(url);
    if (found == known_.end()) return RedirectLink{};
    Known& known = found->second;
    if (!known.link.url.empty()) return known.link;
    const Instant now = Instant::clock::now();
    if (now < known.resolving_until) return std::nullopt;
    known.resolving_until = now + std::chrono::seconds(1);
    return RedirectLink{};
  }

  /// An empty link says that `url` does not redirect.
  void keep(const std::string& url, const RedirectLink& link) {
    const std::lock_guard lock(mutex_);
    link.url.empty() ? void(known_.erase(url)) : void(known_[url] = {link, {}});
  }

  void drop(const std::string& url, const RedirectLink& refused) {
    const std::lock_guard lock(mutex_);
    const auto found = known_.find(url);
    if (found != known_.end() && found->second.link.url == refused.url) found->second = {};
  }

 private:
  struct Known {
    RedirectLink link;
    Instant resolving_until;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Known> known_;  // under mutex_
};

}  // namespace pinfeed::detail
