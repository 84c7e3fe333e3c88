#pragma once

#include <initializer_list>

namespace pinfeed::detail {

/// What some batches cost, in seconds summed over threads.
struct Effort {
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

  Effort& operator+=(const Effort& more) {
    for (const auto part :
         {&Effort::read_s, &Effort::blocked_s, &Effort::decode_s, &Effort::longest_read_s,
          &Effort::longest_decode_s, &Effort::launch_s, &Effort::repair_s, &Effort::upload_s,
          &Effort::device_decode_s, &Effort::finish_s, &Effort::format, &Effort::transforms,
          &Effort::no_room, &Effort::images}) {
      this->*part += more.*part;
    }
    return *this;
  }
};

}  // namespace pinfeed::detail
