#pragma once

#include <initializer_list>

namespace pinfeed::detail {

/// What some batches cost, in seconds summed over threads.
struct StageTimes {
  double read_s = 0;
  double blocked_s = 0;  ///< the part of read_s that was off the CPU
  double decode_s = 0;   ///< decoding and augmenting on the host
  /// Of each batch's slowest sample.
  double longest_read_s = 0;
  double longest_decode_s = 0;
  /// On the submit thread.
  double launch_s = 0;
  double repair_s = 0;
  /// On the device.
  double upload_s = 0;
  double device_decode_s = 0;
  double finish_s = 0;
  /// Counts of images that the host had to decode, named as in LoaderStats::host_reasons.
  double format = 0;
  double transforms = 0;
  double no_room = 0;
  double images = 0;

  StageTimes& operator+=(const StageTimes& more) {
    for (const auto part :
         {&StageTimes::read_s, &StageTimes::blocked_s, &StageTimes::decode_s,
          &StageTimes::longest_read_s, &StageTimes::longest_decode_s, &StageTimes::launch_s,
          &StageTimes::repair_s, &StageTimes::upload_s, &StageTimes::device_decode_s,
          &StageTimes::finish_s, &StageTimes::format, &StageTimes::transforms, &StageTimes::no_room,
          &StageTimes::images}) {
      this->*part += more.*part;
    }
    return *this;
  }
};

}  // namespace pinfeed::detail
