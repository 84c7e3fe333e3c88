#include "loader/batches/uploads.h"

#include "device/backend.h"

namespace pinfeed::detail {

Tensor Uploads::upload(const Tensor& on_host) {
  if (queue_.is_host()) return on_host;
  const std::span<const std::byte> bytes = tensors_.emplace_back(on_host).host();
  Tensor tensor = make(on_host.spec());
  if (!bytes.empty())
    queue_.stream().write(tensor.memory(Access::write), 0, bytes.data(), bytes.size());
  return tensor;
}

Tensors Uploads::upload(std::span<const MadeArray* const> rows) {
  std::vector<TensorSpec> specs;
  for (const MadeArray* row : rows) specs.push_back(row->spec);
  const TensorList list(*pool_, specs, queue_);
  std::vector<std::byte>& all = copies_.emplace_back(list.offsets.back());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(rows[row]->bytes, &all[list.offsets[row]]);
  }
  queue_.stream().write(list.whole.memory(Access::write), 0, all.data(), all.size());
  return list.rows;
}

Tensors Uploads::upload(std::span<const MadePicture* const> rows, const Batching& batching,
                        Size canvas) {
  std::vector<TensorSpec> specs;
  for (const MadePicture* row : rows) specs.push_back(row->format.spec({}, row->size));
  Tensors field = batching.lists() ? make_list(specs)
                                   : Tensors{make(rows.front()->format.spec(rows.size(), canvas))};
  for (std::size_t row = 0; row < rows.size(); ++row)
    write_row(field, row, *rows[row], batching, canvas);
  return field;
}

void Uploads::write_row(const Tensors& field, std::size_t row, const MadePicture& picture,
                        const Batching& batching, Size canvas) {
  const bool is_listed = batching.lists();
  std::span<const std::byte> bytes = picture.bytes;
  if (!is_listed && canvas != picture.size) {
    bytes = copies_.emplace_back(picture.format.padded(bytes, picture.size, canvas));
  }
  queue_.stream().write(field[is_listed ? row : 0].memory(Access::read_write),
                        is_listed ? 0 : row * bytes.size(), bytes.data(), bytes.size());
}

}  // namespace pinfeed::detail
