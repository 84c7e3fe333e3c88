#include "benchmark/file_server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>

#include "core/files/descriptor.h"

namespace pinfeed::bench {
namespace {

constexpr std::size_t kLongestRequest = 1 << 16;
// A long reply is counted in parts of this size, so that the count keeps up with it.
constexpr off_t kCountedPart = 1 << 20;

struct ServedFolder {
  std::string path;
  std::chrono::duration<double> delay{};
  std::atomic<std::int64_t> sent = 0;
};

struct ServedRange {
  off_t start = 0;
  off_t end = 0;
};

std::optional<off_t> take_offset(std::string_view& text) {
  off_t number = 0;
  if (text.starts_with('-')) return std::nullopt;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(rest - text.data()));
  return number;
}

/// The part of a file of `size` bytes that the request's Range names. It may be empty.
std::optional<ServedRange> asked_range(std::string request, off_t size) {
  std::ranges::transform(request, request.begin(),
                         [](unsigned char each) { return static_cast<char>(std::tolower(each)); });
  constexpr std::string_view kHeader = "\r\nrange: bytes=";
  const std::size_t found = request.find(kHeader);
  if (found == std::string::npos) return std::nullopt;
  std::string_view text = std::string_view(request).substr(found + kHeader.size());
  const std::optional<off_t> first = take_offset(text);
  if (!text.starts_with('-')) return std::nullopt;
  text.remove_prefix(1);
  const std::optional<off_t> last = take_offset(text);
  if (!first) return ServedRange{size - std::min(last.value_or(0), size), size};
  return ServedRange{*first, std::min(last.value_or(size), size - 1) + 1};
}

/// Each connection has a thread, which sleeps through the delay.
class ServedConnection {
 public:
  ServedConnection(int socket, ServedFolder& folder) : socket_(socket), folder_(&folder) {
    const int on = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  void run() {
    std::string received;
    std::array<char, 4096> buffer{};
    while (received.size() < kLongestRequest) {
      if (const std::size_t end = received.find("\r\n\r\n"); end != std::string::npos) {
        if (!answer(received.substr(0, end))) return;
        received.erase(0, end + 4);
        continue;
      }
      const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (count <= 0) return;
      received.append(buffer.data(), static_cast<std::size_t>(count));
    }
  }

 private:
  // These return whether the connection can go on.

  bool answer(const std::string& request) {
    const bool has_body = request.starts_with("GET /");
    if (!has_body && !request.starts_with("HEAD /")) return false;
    const std::size_t start = request.find('/');
    const std::string path = request.substr(start, request.find_first_of(" ?", start) - start);
    if (has_body && path == "/.sent") {
      const std::string count = std::to_string(folder_->sent.load());
      return send_text(head("200 OK", static_cast<off_t>(count.size())) + count);
    }

    std::this_thread::sleep_for(folder_->delay);
    if (path.find("..") != std::string::npos) return send_text(head("404 Not Found", 0));
    const detail::Descriptor file(open((folder_->path + path).c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
      return send_text(head("404 Not Found", 0));
    }

    const std::string size = std::to_string(status.st_size);
    // S3's clients insist on a date, and none of the benchmark's compares it with anything.
    std::string headers =
        "Accept-Ranges: bytes\r\nLast-Modified: Thu, 01 Jan 2015 00:00:00 GMT\r\n";
    headers += "ETag: \"" + std::to_string(status.st_mtime) + "-" + size + "\"\r\n";
    const std::optional<ServedRange> asked = asked_range(request, status.st_size);
    const ServedRange range = asked.value_or(ServedRange{0, status.st_size});
    if (asked) {
      const bool is_empty = range.start >= range.end;
      const std::string part =
          is_empty ? "*" : std::to_string(range.start) + "-" + std::to_string(range.end - 1);
      headers += "Content-Range: bytes " + part + "/" + size + "\r\n";
      if (is_empty) return send_text(head("416 Range Not Satisfiable", 0, headers));
    }
    const off_t length = range.end - range.start;
    const std::string opening = head(asked ? "206 Partial Content" : "200 OK", length, headers);
    if (!has_body || length == 0) return send_text(opening);
    return send_text(opening, MSG_MORE) && send_range(file.get(), range);
  }

  static std::string head(const std::string& status, off_t length, const std::string& more = "") {
    return "HTTP/1.1 " + status + "\r\nContent-Length: " + std::to_string(length) + "\r\n" + more +
           "\r\n";
  }

  bool send_text(const std::string& text, int flags = 0) {
    return send(socket_.get(), text.data(), text.size(), flags) ==
           static_cast<ssize_t>(text.size());
  }

  bool send_range(int file, ServedRange range) {
    while (range.start < range.end) {
      // Counted first, so that a client that has the bytes finds them in the count.
      const off_t part = std::min(range.end - range.start, kCountedPart);
      folder_->sent += part;
      const ssize_t count =
          sendfile(socket_.get(), file, &range.start, static_cast<std::size_t>(part));
      folder_->sent -= part - std::max<off_t>(count, 0);
      if (count <= 0) return false;
    }
    return true;
  }

  detail::Descriptor socket_;
  ServedFolder* folder_;
};

}  // namespace

void serve_files(int listener, const std::filesystem::path& folder,
                 std::chrono::duration<double> delay) {
  const auto served = std::make_shared<ServedFolder>();
  served->path = folder.string();
  served->delay = delay;
  while (true) {
    const int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (socket >= 0) {
      std::thread([socket, served] { ServedConnection(socket, *served).run(); }).detach();
    } else if (errno != EINTR && errno != ECONNABORTED) {
      throw std::system_error(errno, std::generic_category(), "the benchmark's server failed");
    }
  }
}

}  // namespace pinfeed::bench
