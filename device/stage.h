#pragma once

#include <array>
#include <functional>
#include <string_view>

namespace pinfeed::detail {

/// The parts of a batch's time on a device. In `reuse` the queue waits for the last reader of a
/// recycled tensor, which is no time of the kernels'.
enum class DeviceStage { upload, huffman, index, idct, finish, reuse };
constexpr std::array<std::string_view, 6> kDeviceStageNames{"upload", "huffman", "index",
                                                            "idct",   "finish",  "reuse"};

/// Called when a stage's work has just been queued.
using StageEnded = std::function<void(DeviceStage)>;

}  // namespace pinfeed::detail
