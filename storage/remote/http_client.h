#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "core/system/process.h"
#include "storage/remote/http_service.h"
#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// Carries out requests over HTTP, on a few threads that start with the first one.
class HttpClient : public Remote {
 public:
  /// `certificates` names the file of those to trust. If it is empty, the environment or the system
  /// does.
  HttpClient(const Storage& storage, std::unique_ptr<HttpService> service,
             std::string certificates);
  ~HttpClient() override;

  void start(const std::shared_ptr<Fetch>& fetch, bool urgent) override;

 private:
  struct Threads;

  std::size_t most_connections_;
  double timeout_s_;
  std::string certificates_;
  std::unique_ptr<HttpService> service_;
  std::atomic<std::size_t> started_ = 0;
  PerProcess<Threads> threads_;
};

/// For http:// and https:// URLs.
std::unique_ptr<Remote> web_client(const Storage& storage);

/// Storage::headers, as HttpCall has them.
std::vector<std::string> header_lines(const Storage& storage);

/// The first of these variables that is set and not empty. Empty if none is.
std::string from_environment(std::initializer_list<const char*> names);

}  // namespace pinfeed::detail
