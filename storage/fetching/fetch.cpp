#include "storage/fetching/fetch.h"

#include <chrono>
#include <random>
#include <utility>

#include "core/finally.h"
#include "core/hashing/digest.h"
#include "core/messages/progress.h"

namespace pinfeed::detail {
namespace {

thread_local Fetches* fetches_of_this_thread = nullptr;

}  // namespace

std::uint64_t FileInfo::stamp() const {
  static const std::uint64_t this_run = std::random_device()();
  return Digest().add(size).add(version).add(version.empty() ? this_run : 0).value();
}

std::shared_ptr<Fetch> Request::start(bool urgent) const {
  auto fetch = std::make_shared<Fetch>(*this);
  fetcher->start(fetch, urgent);
  return fetch;
}

bool Request::covers(const Request& other) const {
  if (fetcher != other.fetcher || path != other.path) return false;
  if (other.kind == Kind::info) return kind != Kind::range;
  if (kind != other.kind) return false;
  return kind == Kind::whole ||
         (offset <= other.offset && other.offset + other.size <= offset + size);
}

bool Request::lacks_version() const {
  return kind == Kind::whole && opened.version.empty() && fetcher->is_remote();
}

const Reply& Fetch::wait() {
  if (!done_) {
    ++request.fetcher->waiters;
    const Finally waited([&] { --request.fetcher->waiters; });
    std::unique_lock lock(mutex_);
    while (!ended_.wait_for(lock, std::chrono::milliseconds(50), [&] { return done_.load(); })) {
      lock.unlock();
      if (on_progress) on_progress();
      lock.lock();
    }
  }
  if (error_) std::rethrow_exception(error_);
  return reply_;
}

void Fetch::finish(Reply reply) {
  const std::lock_guard lock(mutex_);
  if (done_) return;
  reply_ = std::move(reply);
  done_ = true;
  ended_.notify_all();
}

void Fetch::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (done_) return;
  error_ = std::move(error);
  done_ = true;
  ended_.notify_all();
}

UsingFetches::UsingFetches(Fetches& fetches)
    : outer_(std::exchange(fetches_of_this_thread, &fetches)) {}

UsingFetches::~UsingFetches() { fetches_of_this_thread = outer_; }

std::shared_ptr<Fetch> find_or_start(const Request& request) {
  if (fetches_of_this_thread == nullptr) return request.start(/*urgent=*/true);
  for (const std::shared_ptr<Fetch>& fetch : *fetches_of_this_thread) {
    if (fetch->request.covers(request)) return fetch;
  }
  return fetches_of_this_thread->emplace_back(request.start(/*urgent=*/true));
}

}  // namespace pinfeed::detail
