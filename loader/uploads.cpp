#include "loader/uploads.h"

#include "device/backend.h"

namespace pinfeed::detail {

Tensor Uploads::upload(const Tensor& on_host) {
  if (queue_.is_host()) return on_host;
  return upload(on_host.spec(), tensors_.emplace_back(on_host).host());
}

Tensor Uploads::upload(const TensorSpec& spec, std::span<const std::byte> bytes) {
  Tensor tensor = make(spec);
  Memory& memory = tensor.memory(Access::write);
  if (!bytes.empty()) queue_.stream().write(memory, 0, bytes.data(), bytes.size());
  return tensor;
}

Tensors Uploads::upload(std::span<const MadePicture* const> rows, const Batching& batching,
                        Size canvas) {
  Tensors field;
  if (!batching.lists()) field.push_back(make(rows.front()->format.spec(rows.size(), canvas)));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (batching.lists()) field.push_back(make(rows[row]->format.spec({}, rows[row]->size)));
    rewrite(field, row, *rows[row]);
  }
  return field;
}

void Uploads::rewrite(const Tensors& field, std::size_t row, const MadePicture& picture) {
  const Shape& shape = field.front().shape();
  const bool is_listed = shape.size() == 3;
  std::span<const std::byte> bytes = picture.bytes;
  if (!is_listed) {
    const std::size_t down = picture.format.layout == Layout::nhwc ? 1 : 2;
    const Size canvas(static_cast<int>(shape[down]), static_cast<int>(shape[down + 1]));
    if (canvas != picture.size) {
      bytes = padded_.emplace_back(picture.format.padded(bytes, picture.size, canvas));
    }
  }
  queue_.stream().write(field[is_listed ? row : 0].memory(Access::read_write),
                        is_listed ? 0 : row * bytes.size(), bytes.data(), bytes.size());
}

}  // namespace pinfeed::detail
