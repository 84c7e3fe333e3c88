// TFRecord's frames, and the tf.Example messages in them.
#pragma once

#include <vector>

#include "sources/shards/window.h"

namespace pinfeed::detail {

/// A frame is the data's length and that length's checksum, the data, and the data's checksum.
constexpr std::size_t kFrameHead = 12;
constexpr std::size_t kFrameTail = 4;

/// Whether `bytes` start with a length and its checksum.
bool is_frame_head(std::string_view bytes);
/// The length of the data in the frame at `offset`. Throws ShardDamage if the frame is not whole.
std::uint64_t frame_length(ShardWindow& window, std::uint64_t offset);
/// Whether both of a whole frame's checksums are right.
bool frame_is_intact(std::string_view frame);

/// One feature of a tf.Example. At most one of its three lists has values.
struct ExampleFeature {
  std::string name;
  std::vector<ByteRange> texts;  ///< where its byte strings lie; they may be images
  std::vector<float> floats;
  std::vector<std::int64_t> integers;
};

/// Throws ShardDamage if `message` is no tf.Example. Lists of numbers that take more than 64 KiB
/// come back empty, unless the feature's name is `needed`.
std::vector<ExampleFeature> parse_example(ShardWindow& window, ByteRange message,
                                          std::string_view needed);

}  // namespace pinfeed::detail
