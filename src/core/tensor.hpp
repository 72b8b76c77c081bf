// Dense row-major tensors in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

/// Numbered as in ONNX's TensorProto and the adapter interface.
enum class DType : std::int32_t {
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

std::string_view name_of(DType dtype);  ///< NumPy's name for it.
std::size_t size_of(DType dtype);
bool is_float(DType dtype);
std::optional<DType> dtype_from_name(std::string_view name);
std::optional<DType> dtype_from_code(std::int64_t code);

using Shape = std::vector<std::int64_t>;
inline constexpr std::size_t max_rank = 32;

/// Throws InputError for a negative dimension, a rank past `max_rank` or a count past 2^48.
std::size_t element_count(const Shape& shape);
std::string format_shape(const Shape& shape);  ///< "1x3x224x224", or "scalar".

struct Tensor {
  DType dtype = DType::float32;
  Shape shape;
  std::vector<std::byte> data;

  static Tensor zeros(DType dtype, Shape shape);
  static Tensor of(DType dtype, Shape shape, std::span<const double> values);

  std::size_t size() const { return data.size() / size_of(dtype); }
  /// 64-bit integers past 2^53 are rounded.
  double at(std::size_t index) const;
  /// Rounds to the nearest float; an integer type takes the value clamped to its range.
  void set(std::size_t index, double value);

  bool operator==(const Tensor&) const = default;
};

/// The inputs or the outputs of one call, in the model's order.
using Tensors = std::vector<Tensor>;

/// Floats may be rounded. Returns nothing if an integer type cannot hold a value exactly.
std::optional<Tensor> cast(const Tensor& tensor, DType dtype);

}  // namespace bakeoff
