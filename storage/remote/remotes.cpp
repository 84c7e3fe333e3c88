#include "storage/remote/remotes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <stdexcept>

#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/remote/http_client.h"
#include "storage/remote/s3/client.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

std::unique_ptr<Remote> client_for(const std::string& url, const Storage& storage) {
  if (is_http(url)) return web_client(storage);
  if (scheme_of(url) == "s3") return s3_client(storage);
  if (const auto& other = storage_hooks().other_scheme) return other(url, storage);
  throw SourceError(
      text(shown_path(url), ": only http://, https:// and s3:// URLs can be read from C++"));
}

}  // namespace

StorageHooks& storage_hooks() {
  static StorageHooks hooks;
  return hooks;
}

// The messages quote no value, because it may be a credential.
void check_settings(const Storage& storage) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(message);
  };
  require(storage.endpoint.empty() ||
              (is_http(storage.endpoint) && shown_path(storage.endpoint) == storage.endpoint),
          "endpoint must start with http:// or https://, and have no user or query");
  require(percent_encoded(storage.region) == storage.region,
          "region must be a name such as us-east-1");
  require(storage.connections != 0, "connections must be at least 1");
  require(storage.timeout.count() > 0, "timeout must be above 0");
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  for (const auto& [name, value] : storage.headers) {
    require(!name.empty() && percent_encoded(name, "!#$%&'*+^`|") == name,
            "a header's name must be one word, such as Authorization");
    require(std::ranges::none_of(value, is_control),
            "a header's value must be one line; strip the line end from a token that was read from "
            "a file");
  }
}

struct Remotes::State {
  Storage storage;
  std::mutex mutex{};
  std::map<std::string, std::unique_ptr<Remote>> by_scheme{};  // under mutex
};

Remotes::Remotes(const Storage& storage) : state_(new State{storage}) { check_settings(storage); }

Remotes::~Remotes() = default;

Remote& Remotes::of(const std::string& url) const {
  const std::string scheme = is_http(url) ? "http" : scheme_of(url);
  std::unique_lock lock(state_->mutex);
  if (const auto found = state_->by_scheme.find(scheme); found != state_->by_scheme.end())
    return *found->second;
  lock.unlock();  // making a client may call Python
  std::unique_ptr<Remote> made = client_for(url, state_->storage);
  lock.lock();
  Remote& kept = *state_->by_scheme.try_emplace(scheme, std::move(made)).first->second;
  lock.unlock();
  return kept;
}

}  // namespace pinfeed::detail
