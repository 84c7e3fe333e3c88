#include "storage/remote/exchange.h"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/spelling/lower.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/local/read_file.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

using Kind = Request::Kind;
using Next = Exchange::Outcome::Next;

/// The number that follows the first `mark` in `text`.
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view mark = "") {
  const std::size_t at = text.find(mark);
  if (at == text.npos) return {};
  text.remove_prefix(at + mark.size());
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
  return number;
}

bool is_one_of(long status, std::initializer_list<long> statuses) {
  return std::ranges::find(statuses, status) != statuses.end();
}

/// A URL as libcurl parses it.
class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& url) { go_to(url); }

  /// `url` may be relative to this one.
  bool go_to(const std::string& url) {
    return curl_url_set(handle_.get(), CURLUPART_URL, url.c_str(), CURLU_PATH_AS_IS) == CURLUE_OK;
  }
  std::string part(CURLUPart which) const {
    char* found = nullptr;
    curl_url_get(handle_.get(), which, &found, which == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    const std::unique_ptr<char, void (*)(void*)> owner(found, curl_free);
    return found != nullptr ? found : "";
  }
  std::string origin() const {
    return lower(
        text(part(CURLUPART_SCHEME), "://", part(CURLUPART_HOST), ":", part(CURLUPART_PORT)));
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{curl_url(), curl_url_cleanup};
};

/// An error's body can repeat the key and the signed request, so only this word of it is passed on.
std::string error_code_in(std::string_view body) {
  constexpr std::string_view kTag = "<Code>";
  const std::size_t at = body.find(kTag);
  if (at == body.npos) return {};
  const std::string code(body.substr(
      at + kTag.size(), std::min<std::size_t>(body.find('<', at + 1) - at - kTag.size(), 64)));
  return percent_encoded(code) == code ? code : "";
}

}  // namespace

Exchange::Exchange(std::shared_ptr<Fetch> fetch, HttpService& service, Links& links)
    : fetch_(std::move(fetch)), service_(service), links_(links) {}

const HttpCall* Exchange::next_call() {
  const Request& request = fetch_->request;
  if (!link_is_new_) {
    std::optional<RedirectLink> known =
        request.kind == Kind::range ? links_.of(request.path) : RedirectLink{};
    if (!known) return nullptr;
    link_ = std::move(*known);
    redirects_ = 0;
  }
  call_ = service_.address(request, request.kind == Kind::info && may_use_head_);
  if (!link_.url.empty()) {
    if (ParsedUrl(link_.url).origin() != ParsedUrl(call_.url).origin()) call_.headers.clear();
    call_.url = link_.url;
  }
  if (request.kind == Kind::range) {
    call_.headers.push_back("Range: bytes=" + std::to_string(request.offset) + "-" +
                            std::to_string(request.offset + request.size - 1));
    // Only a strong ETag can be a condition.
    if (request.opened.version.starts_with('"'))
      call_.headers.push_back("If-Match: " + request.opened.version);
  } else if (request.kind == Kind::info && !call_.is_head) {
    call_.headers.emplace_back("Range: bytes=0-0");
  }
  head_ = {};
  body_.clear();
  is_too_long_ = false;
  // Until a reply says otherwise, the next call starts from the URL again.
  was_redirected_ = std::exchange(link_is_new_, false);
  return &call_;
}

void Exchange::take_header(std::string_view line) {
  if (line.starts_with("HTTP/")) {  // a proxy's reply, or a provisional one, may have come before
    head_ = {static_cast<long>(number_after(line, " ").value_or(0) % 1000), {}};
    return;
  }
  const std::size_t colon = line.find(':');
  const std::size_t first = line.find_first_not_of(" \t\r\n", colon + 1);
  if (colon == line.npos || first == line.npos) return;
  head_.headers[lower(line.substr(0, colon))] =
      line.substr(first, line.find_last_not_of(" \t\r\n") + 1 - first);
}

bool Exchange::take_body(std::string_view bytes) {
  constexpr std::uint64_t kLongestOtherBody = 64 << 10;
  const Request& request = fetch_->request;
  std::uint64_t most = kLongestOtherBody;
  if (head_.status / 100 == 2 && request.kind != Kind::info) {
    most = request.kind == Kind::range ? request.size : kMaxFileBytes;
  }
  const std::uint64_t stated =
      body_.empty() ? number_after(head_["content-length"]).value_or(0) : 0;
  is_too_long_ = stated > most || bytes.size() > most - body_.size();
  if (is_too_long_) return false;
  body_.reserve(stated);
  const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  body_.insert(body_.end(), first, first + bytes.size());
  return true;
}

Exchange::Outcome Exchange::conclude() {
  const Request& request = fetch_->request;
  const long status = head_.status;
  const bool is_empty_file = status == 416 && request.kind == Kind::info;
  if (status == 200 || status == 206 || is_empty_file) return accept();
  if (link_.url.empty() && service_.learns_from(request, call_, head_)) {
    return readdressed_++ == 0 ? Outcome{Next::call_again} : Outcome{Next::retry, stated_fault()};
  }
  if (is_one_of(status, {301, 302, 303, 307, 308}) && !head_["location"].empty())
    return follow_redirect();
  if (is_one_of(status, {408, 425, 429, 500, 502, 503, 504}) ||
      stated_fault().ends_with("(RequestTimeout)")) {
    constexpr std::uint64_t kLongestPause = 300;  // the Hugging Face hub's limits last this long
    const std::uint64_t asked =
        number_after(head_["retry-after"])
            .value_or(status == 429 ? number_after(head_["ratelimit"], "t=").value_or(0) : 0);
    return {Next::retry, stated_fault(), std::chrono::seconds(std::min(asked, kLongestPause))};
  }
  return refuse();
}

Exchange::Outcome Exchange::follow_redirect() {
  constexpr int kMostRedirects = 10;
  ParsedUrl target(call_.url);
  const bool was_secure = target.part(CURLUPART_SCHEME) == "https";
  if (!target.go_to(std::string(head_["location"])) || !is_http(target.part(CURLUPART_URL))) {
    fail("the server redirects it to something that is no http or https URL");
  } else if (was_secure && target.part(CURLUPART_SCHEME) != "https") {
    fail("the server redirects it from https to plain http, which is refused");
  } else if (++redirects_ > kMostRedirects) {
    fail(text("the server redirects it more than ", kMostRedirects, " times"));
  } else {
    link_.url = target.part(CURLUPART_URL);
    if (const auto etag = head_["x-linked-etag"]; !etag.empty())
      link_.version = text("linked ", etag);
    link_is_new_ = true;
    return {Next::call_again};
  }
  return {};
}

Exchange::Outcome Exchange::accept() {
  const Request& request = fetch_->request;
  FileInfo info = stated_info();
  if (request.kind == Kind::info) {
    if (info.size == FileInfo::kUnknownSize && std::exchange(may_use_head_, false))
      return {Next::call_again};
    body_.clear();
  } else if (request.kind == Kind::whole) {
    if (is_too_long_) {
      fetch_->fail(std::make_exception_ptr(
          SampleError(text("the file is over the limit of ", mebibytes(kMaxFileBytes)))));
      return {};
    }
    if (head_.status != 200) return {Next::retry, "the server sent only a part of it"};
    info.size = body_.size();
  } else {
    if ((info.size != FileInfo::kUnknownSize && info.size != request.opened.size) ||
        (!info.version.empty() && info.version != request.opened.version)) {
      fail_as_changed();
      return {};
    }
    if (head_.status == 200 && request.size != request.opened.size) {
      fail(
          "the server ignores Range requests, so it cannot be read in pieces. Serve it with one "
          "that honours them, such as nginx, or download it");
      return {};
    }
    const bool starts_right =
        head_.status == 200 || number_after(head_["content-range"], " ") == request.offset;
    if (!starts_right || is_too_long_ || body_.size() != request.size) {
      return {Next::retry, "the server sent another range than was asked for"};
    }
    if (was_redirected_ || link_.url.empty()) links_.keep(request.path, link_);
  }
  fetch_->finish({true, std::move(info), std::move(body_)});
  return {};
}

Exchange::Outcome Exchange::refuse() {
  const Request& request = fetch_->request;
  const long status = head_.status;
  if (status != 412 && status != 416 && !link_.url.empty()) {
    links_.drop(request.path, link_);
    // The link may have expired. One that was just given gets one more chance.
    if (!was_redirected_ || (status != 404 && readdressed_++ == 0)) return {Next::call_again};
  }
  const bool is_missing =
      (status == 404 || status == 410) && !stated_fault().ends_with("(NoSuchBucket)");
  if (call_.is_head && !is_missing) {
    may_use_head_ = false;
    return {Next::call_again};
  }
  links_.keep(request.path, {});  // so that the requests which wait for this one learn it at once
  if (request.kind == Kind::range && (status == 412 || status == 416)) {
    fail_as_changed();
  } else if (is_missing && request.kind == Kind::range) {
    fail(text(stated_fault(), ": it was removed after the dataset was opened"));
  } else if (is_missing) {
    fetch_->finish({.found = false});
  } else if (status == 401 || status == 403) {
    fail(text("access is refused, with ", stated_fault(), ". ", service_.advice_on_refusal()));
  } else {
    fail("the server answers with " + stated_fault());
  }
  return {};
}

FileInfo Exchange::stated_info() const {
  std::optional<std::uint64_t> size = head_.status == 200
                                          ? number_after(head_["content-length"])
                                          : number_after(head_["content-range"], "/");
  if (head_.status == 416) size = 0;
  std::string_view version = head_["etag"];
  if (version.empty()) version = link_.version;
  if (version.empty()) version = head_["last-modified"];
  return {size.value_or(FileInfo::kUnknownSize), std::string(version)};
}

std::string Exchange::stated_fault() const {
  const std::string code =
      error_code_in({reinterpret_cast<const char*>(body_.data()), body_.size()});
  return text("status ", head_.status, code.empty() ? "" : " (" + code + ")");
}

void Exchange::drop_link() const {
  if (!link_.url.empty()) links_.drop(fetch_->request.path, link_);
}

void Exchange::fail(const std::string& cause) const {
  fetch_->fail(
      std::make_exception_ptr(SourceError(text(shown_path(fetch_->request.path), ": ", cause))));
}

void Exchange::fail_as_changed() const {
  fail(text("it was changed or replaced after the dataset was opened (status ", head_.status,
            "); open the dataset again to read the new contents"));
}

}  // namespace pinfeed::detail
