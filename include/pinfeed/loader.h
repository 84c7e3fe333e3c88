#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pinfeed/batch.h"
#include "pinfeed/cache.h"
#include "pinfeed/device.h"
#include "pinfeed/graph.h"
#include "pinfeed/image.h"
#include "pinfeed/sampler.h"
#include "pinfeed/source.h"

namespace pinfeed {

/// What becomes of an epoch's last batch if it is short. Padding repeats real samples.
enum class LastBatch { keep, drop, pad };
enum class Color {
  rgb,
  gray,
  raw,  ///< float32 in the file's own units and with all its bands, for geometry and Normalize only
};

/// Where JPEGs are decoded. The bytes are the same either way.
enum class Decode {
  automatic,  ///< on the host while it keeps up, and on a GPU as the ring runs low
  host,
  device,  ///< the host takes only what the device cannot
};

/// What becomes of a bad sample.
enum class OnError {
  raise,
  /// Another sample of the epoch takes its place, with its own index and label. Which one depends
  /// only on the seed, the epoch and the position.
  replace,
};

struct BadSample {
  std::int64_t index;
  std::string name;
  std::string reason;
};

struct LoaderOptions {
  /// Samples in a batch of one rank, from 1 to 65,535.
  std::size_t batch_size = 0;
  /// A new permutation of the whole dataset each epoch.
  bool shuffle = false;
  std::uint64_t seed = 0;
  /// Instead of `shuffle`.
  Sampler sampler{};
  /// Samples in an epoch, over all ranks: the start of the usual order, or several passes of it.
  std::optional<std::uint64_t> epoch_size{};
  /// By default torchrun's RANK and WORLD_SIZE, or 0 of 1. The epoch is padded to a multiple of
  /// `world_size`, and "valid" marks the padding.
  std::optional<std::size_t> rank{};
  std::optional<std::size_t> world_size{};
  LastBatch last_batch = LastBatch::keep;
  /// Views and companions by name, "label", "index", "name", "valid", "crop", "size", "transform",
  /// "boxes", "box_labels", "instances", "keypoints" and "column:NAME". By default the views, then
  /// those that the source has of its companions, "boxes", "box_labels" and "label".
  std::vector<std::string> fields{};
  /// By default float32 with Normalize or MixUp, else uint8. Floats without Normalize span 0 to 1.
  std::optional<DType> dtype{};
  Layout layout = Layout::nchw;
  Color color = Color::rgb;
  Device device{};
  Decode decode = Decode::automatic;
  Transfer transfer = Transfer::automatic;
  Tuning tuning = Tuning::automatic;
  /// The dtype of "index", integer columns, masks and box labels: int64 or int32. An index or a
  /// column that does not fit is its batch's SampleError, even under OnError::replace.
  DType integer_dtype = DType::int64;
  /// Decoder threads. 0 means default_threads().
  std::size_t threads = 0;
  /// The most threads that are added to wait for slow storage. None runs while reads are quick.
  std::size_t readers = 64;
  /// Ring slots.
  std::size_t depth = 3;
  OnError on_error = OnError::raise;
  /// Past this many distinct bad samples, a batch with one throws. By default 1% of the dataset,
  /// and at least 10.
  std::optional<std::size_t> max_errors{};
  /// Gets the warnings, on the thread that takes the batch. By default they go to standard error.
  std::function<void(const std::string&)> warn{};
  bool exif_orientation = DecodeOptions{}.exif_orientation;
  bool allow_truncated = DecodeOptions{}.allow_truncated;
  std::uint64_t max_pixels = DecodeOptions{}.max_pixels;
  /// Asked in turn about each file that the built-in decoders do not take: see decoder.h.
  std::vector<std::shared_ptr<const Decoder>> decoders{};
  bool clip_deep_gray = DecodeOptions{}.clip_deep_gray;

  /// By default nothing is kept.
  Cache cache{};

  Unequal unequal = Unequal::raise;
  /// Under Unequal::pad, a batch's sides are rounded up to a multiple of this.
  int pad_multiple = 1;
  /// What a mask holds where the image has constant padding, a warp's border or a batch's padding.
  int mask_fill = 255;
};

/// This process's share of the cores, after affinity, cgroup quota and local ranks.
std::size_t default_threads();

/// Counts and times cover the batches that were delivered, not those that are prefetched.
struct LoaderStats {
  std::uint64_t images = 0;
  std::uint64_t batches = 0;
  std::uint64_t decoded_on_host = 0;
  std::uint64_t decoded_on_device = 0;
  /// How many were decoded on the host for each reason:
  ///   "requested"   Decode::host, or there is no device
  ///   "keeping_up"  Decode::automatic, and there was time
  ///   "device"      it is a CPU under Decode::automatic, or too small for the kernels
  ///   "format"      not a JPEG of a kind that the device decodes, or Color::raw
  ///   "transforms"  an operator that only the host runs, such as Lambda, or an extreme shrink
  ///   "no_room"     the ring slot or the scratch was full, or the image is too large for them
  ///   "flagged"     the device found the scan damaged, or lost its place in it
  std::map<std::string, std::uint64_t> host_reasons;
  double consumer_wait_s = 0;
  /// The part of that wait for batches that could not be prefetched: the first, and those after a
  /// seek.
  double startup_wait_s = 0;
  /// The share of its time that the consumer waited over the last 200 batches, leaving out those
  /// waits and its own long pauses.
  double wait_share = 0;
  /// Seconds in each stage, summed over threads: "read", "decode", "augment" and "submit".
  std::map<std::string, double> host_stage_s;
  /// Seconds in each stage on the device, from its events: "upload", "huffman", "index", "idct" and
  /// "finish". Stages of neighbouring batches overlap.
  std::map<std::string, double> device_stage_s;
  /// The memory of the ring, the batches and the kernels' scratch. The cache's is in `cache_bytes`.
  std::size_t pinned_bytes = 0;
  std::size_t device_bytes = 0;
  /// What the consumer waited for over the batches of `wait_share`: "storage", "decode", "transfer"
  /// or "device". It is "none" if that share is at most 2%.
  std::string bottleneck;
  /// Samples whose first resize ran on the device, wherever they were decoded.
  std::uint64_t resized_on_device = 0;
  /// What the source gave for these batches.
  std::uint64_t read_bytes = 0;
  /// Samples that came from the cache.
  std::uint64_t cache_hits = 0;
  /// What it holds now. Memory and disk include what other ranks have kept.
  CacheBytes cache_bytes;
};

namespace detail {
class LoaderState;
}

/// One run over one epoch. It starts at its first next(), and that invalidates older ones.
class Epoch {
 public:
  /// The next batch, or nothing at the end. A batch with a bad sample throws in its turn, and the
  /// next call goes on after it. A failure of a disk or of the device may cost its batch too. After
  /// a server's, the next call tries the same batch again. `while_waiting` is called about 20 times
  /// a second during a wait, and may throw to end the wait; no batch is lost by that.
  std::optional<Batch> next(const std::function<void()>& while_waiting = {});

  struct Taken {
    Batch batch;
    std::uint64_t number;
  };
  /// next() in two halves, for a caller that can be interrupted before it has made use of a batch.
  /// Until it is confirmed, a batch does not count: take() gives it again, and a checkpoint resumes
  /// with it.
  std::optional<Taken> take(const std::function<void()>& while_waiting = {});
  /// False if that batch was confirmed already, as by another thread, or its epoch was left.
  bool confirm(std::uint64_t number);

  /// For one loop over an Epoch that has not started.
  class Iterator;
  Iterator begin() const;
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class Loader;
  Epoch(std::shared_ptr<detail::LoaderState> loader, bool for_ever);
  std::shared_ptr<detail::LoaderState> loader_;
  bool for_ever_;
  std::uint64_t ticket_ = 0;  // 0 until it starts
};

class Epoch::Iterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(Epoch epoch) : epoch_(std::move(epoch)), batch_(epoch_.next()) {}
  Batch& operator*() const { return *batch_; }
  Iterator& operator++() {
    batch_.reset();  // first, so that its memory can serve the batch being prepared
    batch_ = epoch_.next();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !batch_; }

 private:
  Epoch epoch_;
  mutable std::optional<Batch> batch_;
};

inline Epoch::Iterator Epoch::begin() const { return Iterator(*this); }

/// Turns a source into batches. The same seed gives the same bytes at any thread count and on any
/// device. Safe on any thread.
class Loader {
 public:
  /// A graph with no output has one view, "image", of the images as they are.
  Loader(std::shared_ptr<const Source> source, const Graph& graph, LoaderOptions options);
  Loader(Loader&&) noexcept = default;
  Loader& operator=(Loader&&) = delete;
  ~Loader();  // NOLINT(bugprone-exception-escape): only starting a thread can fail in it

  /// Each loop runs the next epoch, also after a `break`.
  Epoch::Iterator begin() { return next_epoch().begin(); }
  std::default_sentinel_t end() const { return {}; }
  Epoch next_epoch();
  /// Runs one epoch after another, for ever.
  Epoch repeat();

  /// Batches in a whole epoch. It is the same on all ranks, except under an ExternalSampler: there
  /// it counts the given order, and is 0 until that is given.
  std::size_t size() const;
  /// The epoch that is running; once its last batch is delivered, the next one.
  std::uint64_t epoch() const;
  /// The epoch that the next loop runs.
  std::uint64_t upcoming_epoch() const;
  /// Sets the upcoming epoch. A position just loaded within that epoch is kept.
  void set_epoch(std::uint64_t epoch);
  /// For an ExternalSampler: gives an epoch's order, before that epoch starts. Giving it early lets
  /// prefetching go on across the start, and it can be given again.
  void set_order(std::uint64_t epoch, GivenOrder order);
  /// Where the run stands after the batches delivered so far, as JSON. It is the same on all ranks.
  std::string state_dict() const;
  /// Says where the next loop starts, and with which seed. Threads, device, batch size and world
  /// size may differ; another dataset or sampler is a std::invalid_argument.
  void load_state_dict(std::string_view state);
  /// The options, with the defaults filled in.
  const LoaderOptions& options() const;
  LoaderStats stats() const;
  /// For people: what the consumer waits for, and which settings would help.
  std::string report() const;
  /// Starts to record what the threads and the device do. It keeps the latest `max_events`, of 64
  /// bytes each. A file that cannot be written is a std::system_error.
  void start_trace(const std::filesystem::path& path, std::size_t max_events = 1'000'000);
  /// Writes that file, as JSON that Perfetto opens. It works after close() too.
  void stop_trace();
  /// The bad samples of the batches delivered so far under OnError::replace, each once.
  std::vector<BadSample> errors() const;
  /// The stages of each view: what is fused, and where it runs.
  std::string describe() const;
  /// Says that `queue` reads batches too, those already delivered included: see
  /// Buffer::record_use. The queue of LoaderOptions::device always counts.
  void record_use(const Device& queue);
  /// Stops the threads and frees the memory. Iterating afterwards throws std::logic_error. It waits
  /// for the reads in flight, and calls `while_waiting` as Epoch::next does. If that throws, the
  /// loader is closed all the same, and its threads end when their reads do.
  void close(const std::function<void()>& while_waiting = {});

  /// For the library's own use. Drops what was prefetched, with its threads and memory, until the
  /// next batch is asked for. False if threads still run.
  bool rest();

 private:
  std::shared_ptr<detail::LoaderState> state_;
};

}  // namespace pinfeed
