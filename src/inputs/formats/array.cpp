#include "inputs/formats/array.hpp"

#include <algorithm>
#include <memory>

#include "base/core/error.hpp"
#include "base/core/units.hpp"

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

Array picked_rows(Array array, const std::shared_ptr<const std::vector<std::size_t>>& rows) {
  const std::size_t width = element_count(array.shape) / array.row_count();
  array.shape.front() = std::ssize(*rows);
  array.read = [rows, width, dtype = array.dtype, read = std::move(array.read)](std::size_t first,
                                                                                std::size_t count) {
    Tensor result{dtype, {static_cast<std::int64_t>(count)}, {}};
    result.data.reserve(count * size_of(dtype));
    for (const std::size_t end = first + count; first < end;) {
      std::size_t last = first / width;  // Of a run of neighbours, which is read at once.
      while ((last + 1) * width < end && (*rows)[last + 1] == (*rows)[last] + 1) ++last;
      const std::size_t taken = std::min(end, (last + 1) * width) - first;
      result.append(read((*rows)[first / width] * width + first % width, taken));
      first += taken;
    }
    return result;
  };
  return array;
}

}  // namespace bakeoff
