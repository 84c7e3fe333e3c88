#include "circular_buffer/staging.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace pinfeed::detail {
namespace {

/// Writer and reader address the same memory, so the reader's event is the whole protocol.
class SharedStaging : public Staging {
 public:
  SharedStaging(const Device& device, std::size_t bytes) {
    memory_ = device.backend().allocate(MemoryKind::shared, bytes);
    host_ = memory_->host();
  }
  ~SharedStaging() override { wait_quietly(host_free_); }

  void hand_over(Stream& /*reader*/, std::size_t /*bytes*/) override {}
  void take_back(Stream& reader) override { host_free_ = reader.record(); }
};

/// Pinned memory and a twin on the device. The host may write again as soon as the copy is done,
/// while kernels still read the twin.
class CopyStaging : public Staging {
 public:
  CopyStaging(const Device& uploads, std::size_t bytes)
      : uploads_(uploads), pinned_(uploads.backend().allocate(MemoryKind::pinned, bytes)) {
    memory_ = uploads.backend().allocate(MemoryKind::device, bytes);
    host_ = pinned_->host();
  }
  ~CopyStaging() override {
    wait_quietly(host_free_);
    wait_quietly(twin_free_);
  }

  void hand_over(Stream& reader, std::size_t bytes) override {
    Stream& stream = uploads_.stream();
    if (twin_free_ && !twin_free_->done()) stream.wait(*twin_free_);
    transfer_.first = stream.record();
    stream.write(*memory_, 0, host_, bytes);
    transfer_.second = host_free_ = stream.record();
    reader.wait(*host_free_);
  }
  void take_back(Stream& reader) override { twin_free_ = reader.record(); }

 private:
  void reclaim() override {
    uploads_.finish();
    twin_free_ = nullptr;
  }

  Device uploads_;
  std::unique_ptr<Memory> pinned_;
  EventPtr twin_free_;
};

/// One pinned buffer, mapped while the host has it and unmapped while kernels do. It has a queue of
/// its own, so that its wait for those kernels holds up no other slot.
class MapStaging : public Staging {
 public:
  // It delegates so that the destructor runs if it fails with the memory mapped.
  MapStaging(const Device& device, std::size_t bytes) : MapStaging(device.with_new_queue()) {
    memory_ = device.backend().allocate(MemoryKind::mappable, bytes);
    map();
  }
  ~MapStaging() override {
    try {
      if (host_ != nullptr) queue_.stream().unmap(*memory_, host_);
      queue_.finish();
    } catch (const DeviceError&) {  // a failed device runs nothing more
    }
  }

  void hand_over(Stream& reader, std::size_t /*bytes*/) override {
    transfer_.first = queue_.stream().record();
    queue_.stream().unmap(*memory_, host_);
    host_ = nullptr;
    transfer_.second = queue_.stream().record();
    reader.wait(*transfer_.second);
  }
  void take_back(Stream& reader) override {
    queue_.stream().follow(reader);
    map();
  }

 private:
  explicit MapStaging(Device queue) : queue_(std::move(queue)) {}

  void reclaim() override {
    if (host_ == nullptr) map();
    queue_.finish();
  }
  void map() {
    host_ = queue_.stream().map(*memory_, Access::write);
    host_free_ = queue_.stream().record();
  }

  Device queue_;
};

}  // namespace

std::unique_ptr<Staging> Staging::make(const Device& uploads, Transfer transfer,
                                       std::size_t bytes) {
  if (transfer == Transfer::copy) return std::make_unique<CopyStaging>(uploads, bytes);
  if (transfer == Transfer::map) return std::make_unique<MapStaging>(uploads, bytes);
  return std::make_unique<SharedStaging>(uploads, bytes);
}

Transfer choose_transfer(const Device& device, Transfer wanted) {
  const DeviceInfo& info = device.info();
  if (wanted == Transfer::automatic) return info.transfers.front();
  if (std::ranges::count(info.transfers, wanted) != 0) return wanted;
  std::string offered;
  for (const Transfer transfer : info.transfers) {
    if (transfer != Transfer::host) offered += text(" or '", name_of(transfer), "'");
  }
  throw DeviceError(text(info.id, " (", info.name, ") has no transfer '", name_of(wanted),
                         "': use 'auto'", offered));
}

}  // namespace pinfeed::detail
