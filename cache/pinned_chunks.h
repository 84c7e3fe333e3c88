#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "cache/notices.h"
#include "decoders/kept/kept_image.h"
#include "device/kernels/mover.h"

namespace pinfeed::detail {

/// Opens the memory tier to one device's kernels. A thread of its own pins it chunk by chunk, ahead
/// of its use. The CPU copies entries that are not pinned.
class PinnedChunks {
 public:
  /// `commit(offset, size)` gives those bytes their pages, or returns false.
  using Commit = std::function<bool(std::size_t, std::size_t)>;

  PinnedChunks(std::span<std::byte> memory, Commit commit, const Device& device, Notices& notices);
  PinnedChunks(const PinnedChunks&) = delete;
  PinnedChunks& operator=(const PinnedChunks&) = delete;
  ~PinnedChunks();

  /// Has the first `bytes` bytes pinned.
  void want(std::size_t bytes);
  /// The same, and returns once they are. False if they never will be.
  bool wait_for(std::size_t bytes);

  /// Tells kernels where a body at this offset lies, if one pinned chunk holds all of it.
  void locate(std::size_t offset, KeptBody& body);

 private:
  void run();
  /// False if there is no memory for it.
  bool give_pages(std::size_t chunk);
  void pin(std::size_t chunk, Mover& mover);

  std::span<std::byte> memory_;
  Commit commit_;
  Device queue_;
  Notices& notices_;
  std::vector<std::size_t> starts_;  // of each chunk, and the end of the last

  /// The thread writes a chunk before it counts it in pinned_.
  std::vector<std::unique_ptr<Memory>> chunks_;
  std::atomic<std::size_t> pinned_ = 0;  // changes under mutex_
  std::atomic<bool> ended_ = false;      // changes under mutex_

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::size_t> wanted_ = 0;  // changes under mutex_
  std::thread thread_;                   // under mutex_; started by the first want()
};

}  // namespace pinfeed::detail
