// How planned samples become a batch. A loader has one BatchWriter, for the host or for a device,
// and takes each batch through begin, write_row, seal, launch and complete.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/backend.h"
#include "device/stage.h"
#include "plan/placement.h"
#include "plan/planned_sample.h"
#include "render/host/renderer.h"
#include "render/output_format.h"

namespace pinfeed::detail {

/// The settings that all of a loader's batches share. Whatever it refers to outlives the writer.
struct BatchSpec {
  std::span<const View> views;
  std::span<const OutputFormat> formats;  ///< for each view
  const Placement& placement;
  std::size_t batch_size;
  bool gray;
  /// The usual size of a sample's file, by which slots are sized.
  std::size_t typical_bytes;
  Device device;
  Tuning tuning;
  Batching batching;
  /// The usual number of bytes that OpenBatch::stow is given for one row.
  std::size_t stowed_bytes;
};

/// One sample, ready to be written. `planned` lasts until the batch is complete.
struct RowInput {
  std::size_t row;
  const EncodedImage& image;
  const PlannedSample& planned;
  /// The calling thread's working memory.
  Renderer& renderer;
  /// Whether the loader is so far ahead that the host can decode this sample in the device's place.
  bool host_has_time;
  /// If this is set, the device should also copy the sample's scan to the cache.
  ScanKeeper* keeper = nullptr;
};

/// How a row was made.
struct WrittenRow {
  /// Why the host decoded the row; nothing if the device decodes it.
  std::optional<HostReason> host_reason;
  bool resized_on_device = false;
  /// The part of write_row's time that went to the plan's steps, and not to decoding.
  double augment_s = 0;
  /// Whether the device will fill the room in the cache that RowInput::keeper reserved.
  bool fills_cache = false;
};

/// Where a batch's device work is queued.
struct Launch {
  /// One of the writer's queues, and its number among them.
  const Device& queue;
  std::size_t lane;
  /// The slot, as the device sees it.
  const Memory& slot;
  StageEnded stage_ended;
};

/// A batch that is being written into a ring slot. Under Unequal::raise, one whose rows differ in
/// size is sealed but never launched.
class OpenBatch : public Lender {
 public:
  virtual ~OpenBatch() = default;

  /// Gives room in the slot, into which to read a file that the device is likely to decode as it
  /// is. Returns null if there is none.
  std::uint8_t* lend(std::size_t /*size*/) override { return nullptr; }

  /// Copies something that a kernel will read into the slot. Returns its offset there, or nothing
  /// if there is no room.
  virtual std::optional<std::size_t> stow(std::span<const std::byte> /*bytes*/) { return {}; }

  /// Threads write different rows at once. After a SampleError the row can be written again.
  virtual WrittenRow write_row(const RowInput& input) = 0;
  /// Called once every row is written. Returns how much of the slot is used.
  virtual std::size_t seal() = 0;
  /// Queues the device's work, and returns the tensors of each view that is `wanted`. The work
  /// reads this object. One thread launches all of a writer's batches, and completes them in order.
  virtual std::vector<Tensors> launch(const Launch& launch,
                                      std::span<const std::size_t> wanted) = 0;
  /// Called once the device's work is done. Returns, in order, the rows that the host must make
  /// again.
  virtual std::vector<std::size_t> complete() = 0;
};

class BatchWriter {
 public:
  virtual ~BatchWriter() = default;

  virtual std::size_t slot_bytes() const = 0;
  /// Opens a batch of `rows` rows in `slot`. It is safe on any thread.
  virtual std::unique_ptr<OpenBatch> begin(std::span<std::byte> slot, std::size_t rows) = 0;
};

/// Makes the writer for the host. The decoder threads write the tensors themselves, which come from
/// `pool`.
std::unique_ptr<BatchWriter> host_writer(const BatchSpec& spec, BufferPool& pool);

/// Makes the writer for a device. Batches take turns on `queues`, and at most `most_launched` are
/// launched and not yet complete. It throws if a batch cannot fit the device.
std::unique_ptr<BatchWriter> device_writer(const BatchSpec& spec, std::span<const Device> queues,
                                           std::size_t most_launched, BufferPool& tensor_pool,
                                           BufferPool& scratch_pool);

/// Whether the device has the local memory and the work-group size to decode and resize.
bool can_decode_on(const Device& device);

}  // namespace pinfeed::detail
