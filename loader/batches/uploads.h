#pragma once

#include <span>
#include <vector>

#include "loader/targets/target_row.h"
#include "render/tensor_list.h"

namespace pinfeed::detail {

/// Puts what the host has made for one batch into tensors on its queue. The queued copies read
/// what they were given, and what this holds, until the batch is complete.
class Uploads {
 public:
  /// `pool` is on the queue's device.
  Uploads(Device queue, BufferPool& pool) : queue_(std::move(queue)), pool_(&pool) {}

  Tensor make(TensorSpec spec) { return {*pool_, std::move(spec), &queue_}; }
  Tensors make_list(std::span<const TensorSpec> specs) {
    return TensorList(*pool_, specs, queue_).rows;
  }
  /// Keeps `on_host` alive for the copy. On the host it is returned as it is.
  Tensor upload(const Tensor& on_host);
  /// A tensor for each row, all uploaded in one copy.
  Tensors upload(std::span<const MadeArray* const> rows);
  /// A field from all of its rows. Unless they are listed, they have one format and fill `canvas`.
  Tensors upload(std::span<const MadePicture* const> rows, const Batching& batching, Size canvas);
  /// Writes one row of a field that was made with the same `batching` and `canvas`.
  void write_row(const Tensors& field, std::size_t row, const MadePicture& picture,
                 const Batching& batching, Size canvas);

 private:
  Device queue_;
  BufferPool* pool_;
  std::vector<Tensor> tensors_;
  std::vector<std::vector<std::byte>> copies_;
};

}  // namespace pinfeed::detail
