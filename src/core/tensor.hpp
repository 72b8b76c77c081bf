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
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

std::string_view name_of(DType dtype);  ///< NumPy's name for it.
std::size_t size_of(DType dtype);       ///< For a string, that of an empty one.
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
  std::vector<std::byte> data;  ///< Strings lie back to back, each ending in a NUL.
  std::string structure;        ///< Set if these are the values of a sequence or a map; see adapter.h.

  static Tensor zeros(DType dtype, Shape shape);
  static Tensor of(DType dtype, Shape shape, std::span<const double> values);

  /// Each string ends at its first NUL.
  static Tensor of_strings(Shape shape, const std::vector<std::string>& values);

  std::size_t size() const {
    return dtype == DType::string ? element_count(shape) : data.size() / size_of(dtype);
  }
  /// Whether `data` holds as many elements as `shape` says.
  bool is_whole() const;
  std::vector<std::string> strings() const;
  /// Adds the other's elements, and leaves `shape` as it is.
  void append(const Tensor& other) { data.insert(data.end(), other.data.begin(), other.data.end()); }
  /// For numbers. 64-bit integers past 2^53 are rounded.
  double at(std::size_t index) const;
  /// All of them, many times faster than by `at`.
  std::vector<double> numbers() const;
  /// Rounds to the nearest float; an integer type takes the value clamped to its range.
  void set(std::size_t index, double value);

  bool operator==(const Tensor&) const = default;
};

/// The inputs or the outputs of one call, in the model's order.
using Tensors = std::vector<Tensor>;

/// Floats may be rounded. Returns nothing if an integer type cannot hold a value exactly, and between strings
/// and numbers.
std::optional<Tensor> cast(const Tensor& tensor, DType dtype);

}  // namespace bakeoff
