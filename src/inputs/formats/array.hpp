// An array may be larger than memory, so it is read a piece at a time.
#pragma once

#include <functional>
#include <string>

#include <memory>
#include "base/core/tensor.hpp"

namespace bakeoff {

/// The most that is read at once, which bounds the driver's memory.
inline constexpr std::uint64_t max_read_bytes = 2ULL << 30;

struct Array {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
  /// Reads `count` elements from `first` on, in row-major order, as one dimension. Throws InputError.
  std::function<Tensor(std::size_t first, std::size_t count)> read;

  static Array of(Tensor tensor, std::string name = "");

  Tensor whole() const;
  /// Returns `count` samples along axis 0 from `first` on, starting over at the end.
  Tensor rows(std::size_t first, std::size_t count) const;
  /// Returns those samples from `first` on that make about a megabyte.
  Tensor some_rows(std::size_t first) const;
  std::size_t row_count() const { return static_cast<std::size_t>(shape.front()); }
};

/// Keeps only these samples, in this order. They are read on demand.
Array picked_rows(Array array, const std::shared_ptr<const std::vector<std::size_t>>& rows);

}  // namespace bakeoff
