#include "storage/remote/transfers.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

HttpTransfer::HttpTransfer(const std::string& certificates) : handle_(curl_easy_init()) {
  if (handle_ == nullptr) throw std::bad_alloc();
  curl_easy_setopt(handle_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle_, CURLOPT_USERAGENT, "pinfeed");
  curl_easy_setopt(handle_, CURLOPT_PATH_AS_IS, 1L);  // a key may have "." or ".." in it
  // HTTP/2 would put every request on one connection, and one connection is slow.
  curl_easy_setopt(handle_, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(handle_, CURLOPT_BUFFERSIZE, 100L << 10);
  curl_easy_setopt(handle_, CURLOPT_ERRORBUFFER, details_.data());
  curl_easy_setopt(handle_, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(handle_, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(handle_, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(handle_, CURLOPT_WRITEDATA, this);
  if (certificates.empty()) return;
  curl_easy_setopt(handle_, CURLOPT_CAINFO, certificates.c_str());
  // With a folder too, libcurl would trust more, and parse the file again for every connection.
  curl_easy_setopt(handle_, CURLOPT_CAPATH, nullptr);
}

HttpTransfer::~HttpTransfer() { curl_easy_cleanup(handle_); }

void HttpTransfer::prepare(Exchange& exchange, const HttpCall& call) {
  exchange_ = &exchange;
  bytes_received_ = 0;
  was_cut_short_ = false;
  headers_.reset();
  for (const std::string& header : call.headers) {
    curl_slist* longer = curl_slist_append(headers_.get(), header.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }
  curl_easy_setopt(handle_, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(handle_, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(handle_, call.is_head ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L);
}

std::size_t HttpTransfer::on_header(char* bytes, std::size_t, std::size_t count,
                                    void* self) noexcept try {
  static_cast<HttpTransfer*>(self)->exchange_->take_header({bytes, count});
  return count;
} catch (const std::bad_alloc&) {
  return 0;
}

std::size_t HttpTransfer::on_body(char* bytes, std::size_t, std::size_t count, void* self) noexcept
    try {
  HttpTransfer& transfer = *static_cast<HttpTransfer*>(self);
  transfer.bytes_received_ += count;
  transfer.was_cut_short_ = !transfer.exchange_->take_body({bytes, count});
  return transfer.was_cut_short_ ? 0 : count;
} catch (const std::bad_alloc&) {
  return 0;
}

// libcurl's details can quote a URL, so they are shown only where they are about certificates.
std::optional<std::string> HttpTransfer::fault(CURLcode result) const {
  if (result == CURLE_OK || was_cut_short_) return {};
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    return text("the server's certificate cannot be verified (", details_.data(),
                "). SSL_CERT_FILE names the file of the authorities to trust");
  }
  if (result == CURLE_URL_MALFORMAT) return "it is not a valid URL; a space must be written %20";
  long system_error = 0;
  // libcurl keeps the number from earlier calls too, so it counts only for these results.
  if (result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR || result == CURLE_COULDNT_CONNECT) {
    curl_easy_getinfo(handle_, CURLINFO_OS_ERRNO, &system_error);
  }
  if (system_error == 0) return curl_easy_strerror(result);
  return text(curl_easy_strerror(result), " (",
              std::generic_category().message(static_cast<int>(system_error)), ")");
}

bool HttpTransfer::is_final(CURLcode result) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE ||
         result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL;
}

Transfers::Transfers(std::size_t most_connections)
    : sockets_(epoll_create1(EPOLL_CLOEXEC)), alarm_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  epoll_event event{EPOLLIN, {.fd = alarm_.get()}};
  if (!sockets_ || !alarm_ || epoll_ctl(sockets_.get(), EPOLL_CTL_ADD, alarm_.get(), &event) != 0) {
    throw SourceError("cannot start the HTTP client: " + std::generic_category().message(errno));
  }
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started == CURLE_OK) multi_ = curl_multi_init();
  if (multi_ == nullptr) throw SourceError("cannot start the HTTP client: libcurl failed");
  curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(most_connections));
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

Transfers::~Transfers() { curl_multi_cleanup(multi_); }

void Transfers::add(const HttpTransfer& transfer) {
  if (curl_multi_add_handle(multi_, transfer.handle()) != CURLM_OK) throw std::bad_alloc();
}

void Transfers::remove(const HttpTransfer& transfer) {
  curl_multi_remove_handle(multi_, transfer.handle());
}

int Transfers::on_socket(CURL*, curl_socket_t socket, int wanted, void* self, void*) noexcept {
  const int sockets = static_cast<Transfers*>(self)->sockets_.get();
  epoll_event event{0, {.fd = socket}};
  if ((wanted & CURL_POLL_IN) != 0) event.events |= EPOLLIN;
  if ((wanted & CURL_POLL_OUT) != 0) event.events |= EPOLLOUT;
  if (wanted == CURL_POLL_REMOVE) {
    epoll_ctl(sockets, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(sockets, EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(sockets, EPOLL_CTL_MOD, socket, &event);
  }
  return 0;
}

int Transfers::on_timer(CURLM*, long milliseconds, void* self) noexcept {
  std::optional<Instant>& timer = static_cast<Transfers*>(self)->timer_;
  timer.reset();
  if (milliseconds >= 0) timer = Instant::clock::now() + std::chrono::milliseconds(milliseconds);
  return 0;
}

std::vector<std::pair<CURL*, CURLcode>> Transfers::advance(std::chrono::milliseconds longest) {
  using std::chrono::milliseconds;
  if (timer_) {
    longest = std::clamp(std::chrono::ceil<milliseconds>(*timer_ - Instant::clock::now()),
                         milliseconds(0), longest);
  }
  std::array<epoll_event, 64> events{};
  const int count =
      epoll_wait(sockets_.get(), events.data(), events.size(), static_cast<int>(longest.count()));
  int running = 0;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    if (eventfd_t rings = 0; event.data.fd == alarm_.get()) {
      eventfd_read(alarm_.get(), &rings);
      continue;
    }
    const int ready = ((event.events & (EPOLLIN | EPOLLHUP)) != 0 ? CURL_CSELECT_IN : 0) |
                      ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0) |
                      ((event.events & EPOLLERR) != 0 ? CURL_CSELECT_ERR : 0);
    curl_multi_socket_action(multi_, event.data.fd, ready, &running);
  }
  if (timer_ && *timer_ <= Instant::clock::now()) {
    curl_multi_socket_action(multi_, CURL_SOCKET_TIMEOUT, 0, &running);
    // libcurl rounds its times, and does not set a timer again that it finds not quite due.
    long left = -1;
    curl_multi_timeout(multi_, &left);
    on_timer(multi_, left, this);
  }
  std::vector<std::pair<CURL*, CURLcode>> ended;
  for (int left = 0; const CURLMsg* message = curl_multi_info_read(multi_, &left);) {
    ended.emplace_back(message->easy_handle, message->data.result);
  }
  return ended;
}

void Transfers::wake() const { eventfd_write(alarm_.get(), 1); }

}  // namespace pinfeed::detail
