#pragma once

#include <memory>
#include <string>

#include "pinfeed/device.h"

namespace pinfeed::test {

struct Sabotage;

/// A real device behind a layer that fails a chosen call, and counts what is alive.
class FailingDevice {
 public:
  explicit FailingDevice(const Device& real);

  const Device& device() const { return device_; }
  /// The call named `call` fails after `skip` of its kind have passed. Work that is queued goes on,
  /// unless the device `dies`: then that work ends first, and every later call fails too.
  void fail(const std::string& call, int skip, bool dies);
  /// Ends that, and returns whether a call failed.
  bool mend();
  /// Memory, streams, events and kernels.
  int live_objects() const;

  /// While one lives, its thread's calls pass and are not counted.
  struct Exemption {
    Exemption();
    Exemption(const Exemption&) = delete;
    Exemption& operator=(const Exemption&) = delete;
    ~Exemption();
  };

 private:
  std::shared_ptr<Sabotage> sabotage_;
  Device device_;
};

}  // namespace pinfeed::test
