// An array that may be larger than memory, read a piece at a time.
#pragma once

#include <functional>
#include <string>

#include "core/tensor.hpp"

namespace bakeoff {

/// The most that is read at once, which bounds the driver's memory.
inline constexpr std::uint64_t max_read_bytes = 2ULL << 30;

struct Array {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
  /// `count` elements from `first` on, in row-major order, as one dimension. Throws InputError.
  std::function<Tensor(std::size_t first, std::size_t count)> read;

  static Array of(Tensor tensor, std::string name = "");

  Tensor whole() const;
  /// `count` samples along axis 0 from `first` on, starting over at the end.
  Tensor rows(std::size_t first, std::size_t count) const;
  /// Those samples from `first` on that make about a megabyte.
  Tensor some_rows(std::size_t first) const;
  std::size_t row_count() const { return static_cast<std::size_t>(shape.front()); }
};

}  // namespace bakeoff
