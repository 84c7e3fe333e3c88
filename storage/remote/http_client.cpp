#include "storage/remote/http_client.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/remote/http_thread.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

/// A connection is a descriptor, and the rest of the process needs some too.
std::size_t descriptors_to_spare() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::max<std::size_t>(limit.rlim_cur / 2, 1);
}

/// A wheel's libcurl knows only where the distribution that built it keeps them.
std::string certificates_to_trust() {
  std::string named = from_environment({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"});
  if (!named.empty()) return named;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return {};
}

/// One thread moves about a gigabyte a second.
std::size_t threads_for(std::size_t connections) {
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::clamp<std::size_t>(std::min<std::size_t>(count / 4, connections / 64), 1, 4);
}

class WebServer final : public HttpService {
 public:
  explicit WebServer(const Storage& storage) : headers_(header_lines(storage)) {}

  HttpCall address(const Request& request, bool is_head) override {
    return {request.path, is_head, headers_};
  }
  std::string advice_on_refusal() const override {
    return "A token goes in Storage(headers=...), and a signed link may have expired";
  }

 private:
  std::vector<std::string> headers_;
};

class WebClient final : public HttpClient {
 public:
  explicit WebClient(const Storage& storage)
      : HttpClient(storage, std::make_unique<WebServer>(storage), "") {}

  std::vector<ListedFile> list(const std::string& folder, Depth) override {
    throw SourceError(text(shown_path(folder),
                           ": a web server cannot list its files. Name them in ",
                           "a listing for FileList, or serve them as a zip or as shards"));
  }
};

}  // namespace

struct HttpClient::Threads {
  Links links;
  std::deque<HttpThread> all;
};

HttpClient::HttpClient(const Storage& storage, std::unique_ptr<HttpService> service,
                       std::string certificates)
    : most_connections_(
          storage.connections.value_or(std::min<std::size_t>(descriptors_to_spare(), 1024))),
      timeout_s_(storage.timeout.count()),
      certificates_(certificates.empty() ? certificates_to_trust() : std::move(certificates)),
      service_(std::move(service)) {}

HttpClient::~HttpClient() = default;

void HttpClient::start(const std::shared_ptr<Fetch>& fetch, bool urgent) {
  const std::shared_ptr<Threads>& threads = threads_.get([&] {
    auto made = std::make_shared<Threads>();
    const std::size_t count = threads_for(most_connections_);
    while (made->all.size() < count) {
      made->all.emplace_back(HttpThread::Settings{most_connections_ / count, descriptors_to_spare(),
                                                  timeout_s_, certificates_},
                             *service_, made->links);
    }
    return made;
  });
  threads->all[started_++ % threads->all.size()].start(fetch, urgent);
}

std::unique_ptr<Remote> web_client(const Storage& storage) {
  return std::make_unique<WebClient>(storage);
}

std::vector<std::string> header_lines(const Storage& storage) {
  std::vector<std::string> lines;
  // To libcurl, a colon with nothing after it removes a header, and a semicolon makes it empty.
  for (const auto& [name, value] : storage.headers)
    lines.push_back(value.empty() ? name + ";" : text(name, ": ", value));
  return lines;
}

std::string from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

}  // namespace pinfeed::detail
