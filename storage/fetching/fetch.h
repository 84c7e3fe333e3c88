// Bytes on their way from storage. A loader asks for them long before a decoder thread reads them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace pinfeed::detail {

class Fetch;
class Fetcher;

struct FileInfo {
  /// For a server that does not say.
  static constexpr std::uint64_t kUnknownSize = UINT64_MAX;

  /// A digest of the fields. Without a version it differs in every process, because nothing that an
  /// earlier one kept can be believed.
  std::uint64_t stamp() const;

  std::uint64_t size = 0;
  /// Changes when the contents do. For a URL it is the ETag, or else the time of the last change.
  std::string version{};
};

struct Request {
  enum class Kind { info, whole, range };

  /// Starts it. It is `urgent` if someone is about to wait for it.
  std::shared_ptr<Fetch> start(bool urgent = false) const;
  /// Whether the answer to this request holds the answer to `other`.
  bool covers(const Request& other) const;
  /// Whether it is for a remote file whose version only the server can tell.
  bool lacks_version() const;

  Fetcher* fetcher = nullptr;
  std::string path{};
  Kind kind = Kind::whole;
  std::uint64_t offset = 0;
  /// Of a range. For a whole file it is only a guess, and 0 if there is none.
  std::uint64_t size = 0;
  /// A range is of the file as it was opened. If that has changed, the fetch is a SourceError.
  FileInfo opened{};
  /// For a client's own calls to its service, such as a listing.
  std::string query{};
};

struct Reply {
  /// False if there is no such file. For a range that is a SourceError instead.
  bool found = true;
  FileInfo info{};
  std::vector<std::uint8_t> bytes{};
};

/// One request and, in time, its reply. Its fetcher gives it up once nobody else holds it.
class Fetch {
 public:
  explicit Fetch(Request wanted) : request(std::move(wanted)) {}

  /// Throws what went wrong, and whatever this thread's on_progress throws meanwhile.
  const Reply& wait();
  bool has_failed() const { return done_ && error_; }
  /// Only once it has failed.
  const std::exception_ptr& error() const { return error_; }

  /// The fetcher calls one of these. Only the first call counts.
  void finish(Reply reply);
  void fail(std::exception_ptr error);

  const Request request;

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  std::atomic<bool> done_ = false;  // set under mutex_; after that, nothing below changes
  Reply reply_;
  std::exception_ptr error_;
};

/// What carries out requests: a client for a kind of URL, or the kernel's own read-ahead. Safe on
/// any thread.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  /// It does not wait.
  virtual void start(const std::shared_ptr<Fetch>& fetch, bool urgent) = 0;
  /// A local file's reply has no bytes: they wait in the kernel's page cache.
  virtual bool is_remote() const { return true; }

  /// How many threads wait for its replies now.
  std::atomic<int> waiters = 0;
};

using Fetches = std::vector<std::shared_ptr<Fetch>>;

/// While it lives, this thread's reads of remote files are answered from `fetches` if one of them
/// covers the read. Any other fetch that they need is added, so that reading again costs nothing.
class UsingFetches {
 public:
  explicit UsingFetches(Fetches& fetches);
  UsingFetches(const UsingFetches&) = delete;
  UsingFetches& operator=(const UsingFetches&) = delete;
  ~UsingFetches();

 private:
  Fetches* outer_;
};

/// The fetch under this thread's UsingFetches that covers `request`, or else a new, urgent one.
std::shared_ptr<Fetch> find_or_start(const Request& request);

/// Something costly that many samples are read from, such as a compressed block of a file. A loader
/// holds it from when it fetches the first of them until it has delivered the last.
class SharedPart {
 public:
  virtual ~SharedPart() = default;
  /// About the memory that it takes.
  virtual std::size_t bytes() const = 0;
  /// Starts its fetch, unless that is under way or has succeeded. It does not wait.
  virtual void fetch_ahead() = 0;
};

/// What reading one sample will ask of storage.
struct Wanted {
  bool is_empty() const { return requests.empty() && !part; }

  std::vector<Request> requests;
  std::shared_ptr<SharedPart> part;
};

}  // namespace pinfeed::detail
