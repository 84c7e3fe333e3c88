#include "storage/remote/s3/client.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <pugixml.hpp>

#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/remote/http_client.h"
#include "storage/remote/s3/keyring.h"
#include "storage/remote/s3/settings.h"
#include "storage/remote/s3/signature.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

struct S3Url {
  explicit S3Url(std::string_view url) {
    url.remove_prefix(url.find("://") + 3);
    bucket = url.substr(0, url.find('/'));
    key = url.substr(std::min(bucket.size() + 1, url.size()));
  }

  std::string bucket;
  std::string key;
};

bool is_a_host_label(std::string_view name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == name.npos;
}

class S3Service final : public HttpService {
 public:
  S3Service(const Storage& storage, const S3Settings& settings,
            const std::function<Credentials()>& renew)
      : settings_(settings),
        headers_(storage.headers),
        header_lines_(header_lines(storage)),
        keyring_(renew ? renew() : settings.credentials, renew) {}

  HttpCall address(const Request& request, bool is_head) override {
    const S3Url url(request.path);
    const std::string region = region_of(url.bucket);
    // Amazon prefers the bucket in the host's name, where its certificates allow no dot.
    const bool is_in_host = settings_.endpoint.empty() && is_a_host_label(url.bucket);
    std::string address = settings_.endpoint;
    if (address.empty()) {
      address = text("https://", is_in_host ? url.bucket + "." : "", "s3.", region,
                     ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
    }
    if (!is_in_host) address += "/" + percent_encoded(url.bucket);
    if (request.query.empty()) address += "/" + percent_encoded(url.key, "/");
    if (is_in_host && !request.query.empty()) address += "/";

    HttpCall call{request.query.empty() ? address : address + "?" + request.query, is_head,
                  header_lines_, region, keyring_.current()};
    if (call.credentials.key_id.empty()) return call;
    const std::size_t host = address.find("://") + 3;
    const std::size_t path = address.find('/', host);
    const UnsignedRequest parts{
        is_head, address.substr(host, path - host), address.substr(path), request.query, region,
        headers_};
    for (std::string& line : signing_headers(parts, call.credentials, std::time(nullptr)))
      call.headers.push_back(std::move(line));
    return call;
  }

  bool learns_from(const Request& request, const HttpCall& call, const HttpHead& head) override {
    if (const std::string_view region = head["x-amz-bucket-region"];
        is_a_host_label(region) && region != call.region && head.status != 404) {
      const std::lock_guard lock(mutex_);
      regions_[S3Url(request.path).bucket] = region;
      return true;
    }
    return (head.status == 400 || head.status == 403) && keyring_.may_have_better(call.credentials);
  }

  std::string advice_on_refusal() const override {
    if (keyring_.is_empty()) {
      return "No credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
             "AWS_PROFILE. Roles and single sign-on need the Python package botocore";
    }
    return "Check the access key and its secret, and that they may read it. Without the right to "
           "list the bucket, a missing file is refused too";
  }

 private:
  std::string region_of(const std::string& bucket) {
    const std::lock_guard lock(mutex_);
    const auto found = regions_.find(bucket);
    return found != regions_.end() ? found->second : settings_.region;
  }

  const S3Settings settings_;
  const std::map<std::string, std::string> headers_;
  const std::vector<std::string> header_lines_;
  Keyring keyring_;
  std::mutex mutex_;
  std::map<std::string, std::string> regions_;  // under mutex_; of buckets that lie elsewhere
};

class S3Client final : public HttpClient {
 public:
  S3Client(const Storage& storage, const S3Settings& settings,
           const std::function<Credentials()>& renew)
      : HttpClient(storage, std::make_unique<S3Service>(storage, settings, renew),
                   settings.certificates) {}

  // A listing's pages come one after another, so each folder of the first level gets its own.
  std::vector<ListedFile> list(const std::string& folder, Depth depth) override {
    constexpr std::size_t kMostAtOnce = 256;
    const S3Url top(folder);
    std::vector<ListedFile> files;
    std::deque<Page> pages{{top.key, Depth::one_level}};
    while (!pages.empty()) {
      for (std::size_t i = 0; i < std::min(pages.size(), kMostAtOnce); ++i) {
        if (!pages[i].fetch) pages[i].fetch = request_for(top.bucket, pages[i]).start();
      }
      Page page = std::move(pages.front());
      pages.pop_front();
      std::vector<ListedFile> found = read_page(page, folder);
      if (!page.token.empty()) pages.push_back({page.prefix, page.depth, page.token});
      for (ListedFile& file : found) {
        if (!file.name.starts_with(top.key) || file.name == top.key) continue;
        if (depth == Depth::all && file.name.ends_with('/')) {
          if (page.depth == Depth::one_level) pages.push_back({file.name, Depth::all});
          continue;
        }
        file.name.erase(0, top.key.size());
        files.push_back(std::move(file));
      }
    }
    return files;
  }

 private:
  struct Page {
    std::string prefix;
    Depth depth;
    std::string token{};  ///< empty for the first
    std::shared_ptr<Fetch> fetch{};
  };

  Request request_for(const std::string& bucket, const Page& page) {
    Request request{this, text("s3://", bucket, "/", page.prefix)};
    request.query =
        text(page.token.empty() ? "" : "continuation-token=" + percent_encoded(page.token) + "&",
             page.depth == Depth::one_level ? "delimiter=%2F&" : "",
             "encoding-type=url&list-type=2&prefix=", percent_encoded(page.prefix));
    return request;
  }

  /// Gives whole keys, and sets the page's token to that of the next, or to nothing.
  static std::vector<ListedFile> read_page(Page& page, const std::string& folder) {
    const Reply& reply = page.fetch->wait();
    if (!reply.found)
      throw SourceError(shown_path(folder) +
                        ": it cannot be listed (status 404); check the bucket and the endpoint");
    pugi::xml_document document;
    const bool parses = document.load_buffer(reply.bytes.data(), reply.bytes.size());
    const pugi::xml_node result = document.child("ListBucketResult");
    const bool goes_on = result.child("IsTruncated").text().as_bool();
    const std::string token = goes_on ? result.child_value("NextContinuationToken") : "";
    if (!parses || !result || (goes_on && (token.empty() || token == page.token))) {
      throw SourceError(shown_path(folder) +
                        ": the server's answer is not an S3 listing; check the endpoint");
    }
    page.token = token;

    const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
    const auto decoded = [&](std::string key) {
      if (is_encoded) std::ranges::replace(key, '+', ' ');
      return is_encoded ? percent_decoded(key) : key;
    };
    std::vector<ListedFile> files;
    for (const pugi::xml_node entry : result.children("Contents")) {
      files.push_back({decoded(entry.child_value("Key")),
                       {entry.child("Size").text().as_ullong(), entry.child_value("ETag")}});
    }
    for (const pugi::xml_node entry : result.children("CommonPrefixes")) {
      files.push_back({decoded(entry.child_value("Prefix")), {}});
    }
    return files;
  }
};

}  // namespace

std::unique_ptr<Remote> s3_client(const Storage& storage) {
  const S3Settings settings(storage);  // first, since its errors say more than a provider's may
  const auto& find_provider = storage_hooks().s3_credentials;
  return std::make_unique<S3Client>(storage, settings, find_provider ? find_provider() : nullptr);
}

}  // namespace pinfeed::detail
