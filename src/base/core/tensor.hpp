// A tensor is dense, row-major and in host memory.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

/// The numbers are those of ONNX's TensorProto and of the adapter interface.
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

std::string_view name_of(DType dtype);  ///< Returns NumPy's name for the type.
std::size_t size_of(DType dtype);       ///< A string's size is that of an empty one.
bool is_float(DType dtype);
std::optional<DType> dtype_from_name(std::string_view name);
std::optional<DType> dtype_from_code(std::int64_t code);

using Shape = std::vector<std::int64_t>;
inline constexpr std::size_t max_rank = 32;

/// Throws InputError for a negative dimension, a rank past `max_rank` or a count past 2^48.
std::size_t element_count(const Shape& shape);
std::string format_shape(const Shape& shape);  ///< Returns "1x3x224x224" or "scalar".

/// Reads one of the numbers that lie at `data`. 64-bit integers past 2^53 are rounded.
double number_in(const std::byte* data, DType dtype, std::size_t index);

struct Tensor {
  DType dtype = DType::float32;
  Shape shape;
  std::vector<std::byte> data;  ///< Strings lie back to back, each ending in a NUL.
  std::string structure;        ///< It is set if these are the values of a sequence or a map; see adapter.h.

  static Tensor zeros(DType dtype, Shape shape);
  static Tensor of(DType dtype, Shape shape, std::span<const double> values);

  /// Each string ends at its first NUL.
  static Tensor of_strings(Shape shape, const std::vector<std::string>& values);

  std::size_t size() const {
    return dtype == DType::string ? element_count(shape) : data.size() / size_of(dtype);
  }
  /// Returns whether `data` holds as many elements as `shape` says.
  bool is_whole() const;
  std::vector<std::string> strings() const;
  /// Adds the other's elements, and leaves `shape` as it is.
  void append(const Tensor& other) { data.insert(data.end(), other.data.begin(), other.data.end()); }
  /// The tensor must hold numbers. 64-bit integers past 2^53 are rounded.
  double at(std::size_t index) const;
  /// Returns all elements, many times faster than `at` would.
  std::vector<double> numbers() const;
  /// Rounds to the nearest float; an integer type takes the value clamped to its range.
  void set(std::size_t index, double value);

  bool operator==(const Tensor&) const = default;
};

/// Numbers reads a run of a tensor's elements as doubles, without the copy that `Tensor::numbers` makes.
class Numbers {
 public:
  explicit Numbers(const Tensor& tensor) : tensor_(&tensor), size_(tensor.size()) {}

  Numbers part(std::size_t first, std::size_t count) const {
    Numbers part = *this;
    part.first_ += first;
    part.size_ = count;
    return part;
  }
  std::size_t size() const { return size_; }
  double operator[](std::size_t index) const {
    if (tensor_->dtype != DType::float32) return tensor_->at(first_ + index);
    float value = 0;
    std::memcpy(&value, tensor_->data.data() + (first_ + index) * sizeof value, sizeof value);
    return value;
  }
  std::vector<double> copy() const {
    std::vector<double> values(size_);
    for (std::size_t index = 0; index < size_; ++index) values[index] = (*this)[index];
    return values;
  }

 private:
  const Tensor* tensor_;
  std::size_t first_ = 0, size_;
};

/// As with argmax, the earlier class wins a tie. NaN wins nothing.
template <typename Scores>
std::size_t top_class(const Scores& scores) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < scores.size(); ++i) {
    if (scores[i] > scores[best] || std::isnan(scores[best])) best = i;
  }
  return best;
}

/// The inputs or the outputs of one call, in the model's order.
using Tensors = std::vector<Tensor>;

/// Floats may be rounded. Returns nothing if an integer type cannot hold a value exactly, and between strings
/// and numbers.
std::optional<Tensor> cast(const Tensor& tensor, DType dtype);

/// Puts axis `from` at place `to`, and keeps the others in their order.
template <typename Size>
std::vector<Size> with_axis_moved(std::vector<Size> sizes, std::size_t from, std::size_t to) {
  if (from == to) return sizes;
  const Size moved = sizes.at(from);
  sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(from));
  sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(to), moved);
  return sizes;
}
/// This does the same for a tensor of numbers.
Tensor with_axis_moved(Tensor tensor, std::size_t from, std::size_t to);

}  // namespace bakeoff
