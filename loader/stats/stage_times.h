#pragma once

#include <array>

#include "device/stage.h"

namespace pinfeed::detail {

/// What some batches cost, in seconds summed over threads.
struct StageTimes {
  /// On the decoder threads.
  double read_s = 0;
  double blocked_s = 0;  ///< the part of read_s that was off the CPU
  double decode_s = 0;
  double augment_s = 0;
  /// Of each batch's slowest sample.
  double longest_read_s = 0;
  double longest_decode_s = 0;
  /// On the submit thread.
  double launch_s = 0;
  double repair_s = 0;
  /// On the device.
  double upload_s = 0;
  double huffman_s = 0;
  double index_s = 0;
  double idct_s = 0;
  double finish_s = 0;

  /// In the order of DeviceStage. Its `reuse` is no cost of the loader's.
  static constexpr std::array kOnDevice{&StageTimes::upload_s, &StageTimes::huffman_s,
                                        &StageTimes::index_s, &StageTimes::idct_s,
                                        &StageTimes::finish_s};
  static double StageTimes::*of(DeviceStage stage) {
    return kOnDevice.at(static_cast<std::size_t>(stage));
  }

  double host_work_s() const { return decode_s + augment_s; }
  double device_decode_s() const { return huffman_s + index_s + idct_s; }

  StageTimes& operator+=(const StageTimes& more) {
    for (const auto part :
         {&StageTimes::read_s, &StageTimes::blocked_s, &StageTimes::decode_s,
          &StageTimes::augment_s, &StageTimes::longest_read_s, &StageTimes::longest_decode_s,
          &StageTimes::launch_s, &StageTimes::repair_s}) {
      this->*part += more.*part;
    }
    for (const auto part : kOnDevice) this->*part += more.*part;
    return *this;
  }
};

}  // namespace pinfeed::detail
