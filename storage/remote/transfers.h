#pragma once

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/files/descriptor.h"
#include "core/stopwatch.h"
#include "storage/remote/exchange.h"

namespace pinfeed::detail {

/// One call on the wire. It hands what arrives to its exchange.
class HttpTransfer {
 public:
  /// `certificates` is the file of those to trust, or empty for libcurl's own default.
  explicit HttpTransfer(const std::string& certificates);
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;
  ~HttpTransfer();

  void prepare(Exchange& exchange, const HttpCall& call);

  /// After it has ended with `result`: what went wrong, or nothing if the exchange has its reply.
  std::optional<std::string> fault(CURLcode result) const;
  /// Whether another attempt would end in the same way.
  static bool is_final(CURLcode result);

  /// Of the body, so far.
  std::size_t bytes_received() const { return bytes_received_; }
  CURL* handle() const { return handle_; }

 private:
  static std::size_t on_header(char* bytes, std::size_t, std::size_t count, void* self) noexcept;
  static std::size_t on_body(char* bytes, std::size_t, std::size_t count, void* self) noexcept;

  CURL* handle_;
  Exchange* exchange_ = nullptr;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::size_t bytes_received_ = 0;
  bool was_cut_short_ = false;  // by the exchange
  std::array<char, CURL_ERROR_SIZE> details_{};
};

/// Many transfers on one thread, at a cost that does not grow with the number that are idle. It
/// keeps their connections open for later ones.
class Transfers {
 public:
  explicit Transfers(std::size_t most_connections);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers();

  void add(const HttpTransfer& transfer);
  /// If it has not ended, its connection is closed.
  void remove(const HttpTransfer& transfer);

  /// Waits until something happens, or for `longest`, and returns the transfers that have ended.
  std::vector<std::pair<CURL*, CURLcode>> advance(std::chrono::milliseconds longest);
  /// Ends that wait. Only this is safe on another thread.
  void wake() const;

 private:
  static int on_socket(CURL*, curl_socket_t socket, int wanted, void* self, void*) noexcept;
  static int on_timer(CURLM*, long milliseconds, void* self) noexcept;

  Descriptor sockets_;
  Descriptor alarm_;
  std::optional<Instant> timer_;
  CURLM* multi_ = nullptr;
};

}  // namespace pinfeed::detail
