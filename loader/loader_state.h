#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/system/process.h"
#include "loader/error_log.h"
#include "loader/order/checkpoint.h"
#include "loader/pipeline/pipeline.h"
#include "loader/stats/statistics.h"

namespace pinfeed::detail {

/// The consumer's side: which epoch runs, where it stands, and the pipeline that feeds it. Its
/// methods are Loader's.
class LoaderState : public std::enable_shared_from_this<LoaderState> {
 public:
  LoaderState(std::shared_ptr<const Source> source, const Graph& graph, LoaderOptions options);

  const Recipe recipe;
  const ForkGuard fork_guard;

  /// `ticket` is the calling Epoch's number, by which a stale one is known: 0 until it begins, and
  /// kEnded once it has ended. It is under mutex_.
  std::optional<Epoch::Taken> take(std::uint64_t& ticket, bool for_ever,
                                   const std::function<void()>& while_waiting);
  bool confirm(std::uint64_t number);
  std::size_t size() const;
  std::uint64_t epoch() const;
  std::uint64_t upcoming_epoch() const;
  void set_epoch(std::uint64_t epoch);
  void set_order(std::uint64_t epoch, GivenOrder order);
  std::string state_dict();
  void load_state_dict(std::string_view json);
  LoaderStats stats() const;
  std::string report() const;
  /// Throws in a forked child.
  Tracer& tracer();
  std::vector<BadSample> errors() const;
  void record_use(const Device& queue);
  bool rest();
  void close(const std::function<void()>& while_waiting);

 private:
  static constexpr std::uint64_t kEnded = UINT64_MAX;

  /// Takes mutex_. Throws in a forked child.
  std::unique_lock<std::mutex> lock_here() const;
  /// The same, and throws if the loader is closed.
  std::unique_lock<std::mutex> lock_open() const;
  Fingerprint fingerprint();

  // These are called under mutex_.
  void unlock_and_warn(std::unique_lock<std::mutex>& lock);
  /// Returns the new epoch's ticket.
  std::uint64_t begin_epoch();
  /// Where the next batch comes from, if the running epoch goes on.
  Cursor place() const { return running_ && !sought_ ? cursor_ : next_start_; }
  /// Notes what a batch has to say of its samples, which may put an error in its place.
  void note_samples(Delivery& delivery);
  void move_past(const Delivery& delivery);

  Orders orders_;
  Tracer tracer_{recipe};

  // Everything below is under mutex_, which is never held while waiting for a batch or a thread.
  mutable std::mutex mutex_;
  std::unique_ptr<Resources> resources_;  // null once closed
  // Unless it is cancelled, its next batch starts at cursor_, or follows taken_ if there is one.
  std::unique_ptr<Pipeline> pipeline_;
  std::optional<Delivery> taken_;  // given to the consumer, and not yet confirmed
  std::uint64_t batches_taken_ = 0;
  double waited_s_ = 0;  // how long the consumer waited for taken_
  Cursor cursor_;
  Cursor next_start_;  // of the next Epoch
  std::uint64_t next_seed_;
  std::uint64_t ticket_ = 0;  // of the newest Epoch
  bool running_ = false;      // that Epoch has batches left
  bool sought_ = false;       // next_start_ was set by the user since it started
  bool warned_of_padding_ = false;
  bool warned_of_no_batch_ = false;
  bool warned_of_random_reads_ = false;
  std::set<std::string> warned_of_;    // what has been said of samples
  std::vector<std::string> warnings_;  // for the next batch, or the epoch's end, to bring
  std::optional<Fingerprint> fingerprint_;
  CacheBytes cache_bytes_at_close_;
  Statistics statistics_{recipe, tracer_};
  ErrorLog errors_;
};

}  // namespace pinfeed::detail
