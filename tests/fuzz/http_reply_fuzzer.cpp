// Reads libFuzzer's bytes as a URL, and as a server's replies to one fetch. A zero byte ends a
// reply.
//
// Links: storage/remote/exchange.cpp storage/fetching/fetch.cpp storage/url.cpp -lcurl
#include <cstdlib>

#include "pinfeed/error.h"
#include "storage/remote/exchange.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

struct Nobody final : Fetcher {
  void start(const std::shared_ptr<Fetch>&, bool) override {}
};

struct ServiceWithToken final : HttpService {
  HttpCall address(const Request& request, bool is_head) override {
    return {request.path, is_head, {"Authorization: secret"}};
  }
  std::string advice_on_refusal() const override { return {}; }
};

std::string_view cut_at(std::string_view& bytes, char end) {
  const std::string_view part = bytes.substr(0, bytes.find(end));
  bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
  return part;
}

void read_as_url(std::string_view bytes) {
  if (percent_decoded(percent_encoded(bytes)) != bytes) std::abort();
  percent_decoded(bytes);
  for (const std::string scheme : {"", "https://", "s3://"}) {
    const std::string url = scheme + std::string(bytes);
    shown_path(url);
    if (!is_url(url)) continue;
    url_identity(url);
    path_under(folder_of_url(url), bytes);
  }
}

void read_as_replies(std::string_view bytes, Request::Kind kind) {
  Nobody nobody;
  ServiceWithToken service;
  Links links;
  const auto fetch =
      std::make_shared<Fetch>(Request{&nobody, "http://host/file", kind, 2, 4, {10, "\"v\""}});
  Exchange exchange(fetch, service, links);
  while (!bytes.empty() && exchange.next_call() != nullptr) {
    std::string_view reply = cut_at(bytes, '\0');
    for (std::string_view line; !(line = cut_at(reply, '\n')).empty();) exchange.take_header(line);
    exchange.take_body(reply);
    if (exchange.conclude().next != Exchange::Outcome::Next::nothing) continue;
    // A range is whole or refused: its reader copies it unchecked.
    if (kind == Request::Kind::range && !fetch->has_failed() && fetch->wait().bytes.size() != 4)
      std::abort();
    return;
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using Kind = pinfeed::detail::Request::Kind;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  pinfeed::detail::read_as_url(bytes.substr(0, 64));
  for (const Kind kind : {Kind::info, Kind::whole, Kind::range})
    pinfeed::detail::read_as_replies(bytes, kind);
  return 0;
}
