#include "data/array.hpp"

#include <algorithm>
#include <memory>

#include "core/error.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

std::size_t row_size(const Shape& shape) { return element_count({shape.begin() + 1, shape.end()}); }

void require_readable(const Shape& shape, DType dtype) {
  if (element_count(shape) * size_of(dtype) > max_read_bytes) {
    throw InputError("one call's tensor of shape {} is past the limit of {}", format_shape(shape),
                     format_bytes(max_read_bytes));
  }
}

}  // namespace

Array Array::of(Tensor tensor, std::string name) {
  Array array{std::move(name), tensor.dtype, tensor.shape};
  if (tensor.dtype == DType::string) {
    array.read = [strings = std::make_shared<const std::vector<std::string>>(tensor.strings())](
                     std::size_t first, std::size_t count) {
      const auto part = std::span(*strings).subspan(first, count);
      return Tensor::of_strings({std::ssize(part)}, {part.begin(), part.end()});
    };
    return array;
  }
  array.read = [all = std::make_shared<const Tensor>(std::move(tensor))](std::size_t first,
                                                                         std::size_t count) {
    const auto part = std::span(all->data).subspan(first * size_of(all->dtype), count * size_of(all->dtype));
    return Tensor{all->dtype, {static_cast<std::int64_t>(count)}, {part.begin(), part.end()}};
  };
  return array;
}

Tensor Array::whole() const {
  require_readable(shape, dtype);
  Tensor tensor = read(0, element_count(shape));
  tensor.shape = shape;
  return tensor;
}

Tensor Array::rows(std::size_t first, std::size_t count) const {
  Tensor batch{dtype, shape, {}};
  batch.shape.front() = static_cast<std::int64_t>(count);
  require_readable(batch.shape, dtype);
  while (count > 0) {
    first %= row_count();
    const std::size_t taken = std::min(count, row_count() - first);
    Tensor part = read(first * row_size(shape), taken * row_size(shape));
    if (batch.data.empty()) std::swap(batch.data, part.data);
    batch.append(part);
    first += taken;
    count -= taken;
  }
  return batch;
}

Tensor Array::some_rows(std::size_t first) const {
  const std::size_t fit = (1U << 20) / std::max<std::size_t>(1, row_size(shape) * size_of(dtype));
  return rows(first, std::clamp<std::size_t>(fit, 1, row_count() - first));
}

}  // namespace bakeoff
