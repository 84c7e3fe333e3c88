#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "core/system/process.h"
#include "storage/fetching/fetch.h"

namespace pinfeed::detail {

/// Carries out requests with a function that waits for the answer, and so with a thread for each
/// request in flight. Threads come with the work, and end when there has been none for a second.
class BlockingFetcher : public Fetcher {
 public:
  using Call = std::function<Reply(const Request&)>;

  BlockingFetcher(std::size_t most_threads, Call call);

  void start(const std::shared_ptr<Fetch>& fetch, bool urgent) override;

 private:
  struct Queue;

  std::size_t most_threads_;
  Call call_;
  /// Its threads share it, because nobody waits for them to end: a call may never return.
  PerProcess<Queue> queue_;
};

}  // namespace pinfeed::detail
