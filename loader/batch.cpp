#include "pinfeed/batch.h"

#include <stdexcept>

#include "core/text.h"

namespace pinfeed {
namespace {

template <class T>
const T& find_field(const Batch& batch, std::string_view name, std::string_view kind) {
  for (const Batch::Field& field : batch.fields) {
    const T* value = std::get_if<T>(&field.value);
    if (field.name == name && value != nullptr) return *value;
  }
  throw std::invalid_argument(detail::text("the batch has no ", kind, " field '", name, "'"));
}

}  // namespace

const Tensor& Batch::operator[](std::string_view name) const {
  return find_field<Tensor>(*this, name, "tensor");
}

const std::vector<std::string>& Batch::text(std::string_view name) const {
  return find_field<std::vector<std::string>>(*this, name, "text");
}

const std::vector<Tensor>& Batch::list(std::string_view name) const {
  const auto found = lists.find(name);
  if (found != lists.end()) return found->second;
  throw std::invalid_argument(detail::text("the batch has no list field '", name, "'"));
}

}  // namespace pinfeed
