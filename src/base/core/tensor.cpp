#include "base/core/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

struct DTypeFacts {
  DType dtype;
  std::string_view name;
  std::size_t size;
};

constexpr std::array<DTypeFacts, 14> dtypes{{
    {DType::float32, "float32", 4},
    {DType::int64, "int64", 8},
    {DType::uint8, "uint8", 1},
    {DType::int8, "int8", 1},
    {DType::uint16, "uint16", 2},
    {DType::int16, "int16", 2},
    {DType::int32, "int32", 4},
    {DType::boolean, "bool", 1},
    {DType::float16, "float16", 2},
    {DType::float64, "float64", 8},
    {DType::uint32, "uint32", 4},
    {DType::uint64, "uint64", 8},
    {DType::bfloat16, "bfloat16", 2},
    {DType::string, "string", 1},
}};

const DTypeFacts& facts_of(DType dtype) { return *std::ranges::find(dtypes, dtype, &DTypeFacts::dtype); }

/// A 16-bit IEEE-style float: float16 has 10 fraction bits, bfloat16 has 7.
template <int FractionBits>
struct ShortFloat {
  static constexpr int one = 1 << FractionBits;
  static constexpr int top_exponent = (1 << (15 - FractionBits)) - 1;
  static constexpr int bias = top_exponent / 2;
  static constexpr int infinity = top_exponent * one;
  std::uint16_t bits = 0;

  ShortFloat() = default;
  explicit ShortFloat(double value) {
    int magnitude = std::isnan(value) ? infinity + one / 2 : infinity;
    if (std::isfinite(value)) {
      const int exponent = std::max(value == 0 ? -bias : std::ilogb(value), 1 - bias);
      // A fraction that rounds up to 2 carries into the exponent, as the format intends.
      const auto fraction =
          static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), FractionBits - exponent)));
      magnitude = std::min((exponent + bias - 1) * one + fraction, infinity);
    }
    bits = static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
  }
  explicit operator double() const {
    const int exponent = (bits & 0x7fff) / one;
    const int fraction = bits % one;
    double magnitude =
        std::ldexp(exponent == 0 ? fraction : fraction + one, std::max(exponent, 1) - bias - FractionBits);
    if (exponent == top_exponent) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }
};

template <typename Function>
auto with_element(DType dtype, Function function) {
  switch (dtype) {
    case DType::float32: return function(float{});
    case DType::float64: return function(double{});
    case DType::float16: return function(ShortFloat<10>{});
    case DType::bfloat16: return function(ShortFloat<7>{});
    case DType::int8: return function(std::int8_t{});
    case DType::int16: return function(std::int16_t{});
    case DType::int32: return function(std::int32_t{});
    case DType::int64: return function(std::int64_t{});
    case DType::uint16: return function(std::uint16_t{});
    case DType::uint32: return function(std::uint32_t{});
    case DType::uint64: return function(std::uint64_t{});
    case DType::uint8:
    case DType::string:
    case DType::boolean: break;
  }
  return function(std::uint8_t{});
}

template <typename Element>
Element narrow(double value) {
  if constexpr (std::is_integral_v<Element>) {
    using Limits = std::numeric_limits<Element>;
    if (std::isnan(value) || value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<Element>(value);
}

}  // namespace

std::string_view name_of(DType dtype) { return facts_of(dtype).name; }
std::size_t size_of(DType dtype) { return facts_of(dtype).size; }

bool is_float(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64 || dtype == DType::float16 ||
         dtype == DType::bfloat16;
}

std::optional<DType> dtype_from_name(std::string_view name) {
  for (const auto& facts : dtypes) {
    if (facts.name == name) return facts.dtype;
  }
  return std::nullopt;
}

std::optional<DType> dtype_from_code(std::int64_t code) {
  for (const auto& facts : dtypes) {
    if (static_cast<std::int64_t>(facts.dtype) == code) return facts.dtype;
  }
  return std::nullopt;
}

std::size_t element_count(const Shape& shape) {
  constexpr double limit = std::min(0x1p48, static_cast<double>(std::numeric_limits<std::size_t>::max()) / 8);
  if (shape.size() > max_rank)
    throw InputError("a tensor has {} dimensions; the limit is {}", shape.size(), max_rank);
  double count = 1;
  double extent = 1;  // Ignores zeros, so that no partial product of the dimensions can overflow.
  for (const auto dimension : shape) {
    if (dimension < 0) throw InputError("shape {} has a negative dimension", format_shape(shape));
    count *= static_cast<double>(dimension);
    extent *= std::max(1.0, static_cast<double>(dimension));
  }
  if (extent > limit)
    throw InputError("shape {} has too many elements to fit in memory", format_shape(shape));
  return static_cast<std::size_t>(count);
}

std::string format_shape(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

Tensor Tensor::zeros(DType dtype, Shape shape) {
  const std::size_t bytes = element_count(shape) * size_of(dtype);
  return {dtype, std::move(shape), std::vector<std::byte>(bytes)};
}

Tensor Tensor::of(DType dtype, Shape shape, std::span<const double> values) {
  Tensor tensor = zeros(dtype, std::move(shape));
  if (values.size() != tensor.size()) {
    throw InputError("{} values do not fill shape {}", values.size(), format_shape(tensor.shape));
  }
  for (std::size_t i = 0; i < values.size(); ++i) tensor.set(i, values[i]);
  return tensor;
}

Tensor Tensor::of_strings(Shape shape, const std::vector<std::string>& values) {
  if (values.size() != element_count(shape))
    throw InputError("{} values do not fill shape {}", values.size(), format_shape(shape));
  Tensor tensor{DType::string, std::move(shape), {}};
  for (const std::string& value : values) {
    const auto bytes = std::as_bytes(std::span(value.c_str(), std::strlen(value.c_str()) + 1));
    bakeoff::append(tensor.data, bytes);
  }
  return tensor;
}

bool Tensor::is_whole() const {
  if (dtype != DType::string) return data.size() == element_count(shape) * size_of(dtype);
  return static_cast<std::size_t>(std::ranges::count(data, std::byte{})) == size() &&
         (data.empty() || data.back() == std::byte{});
}

std::vector<std::string> Tensor::strings() const {
  std::vector<std::string> values;
  for (std::size_t at = 0; at < data.size(); at += values.back().size() + 1)
    values.emplace_back(reinterpret_cast<const char*>(&data[at]));
  return values;
}

double number_in(const std::byte* data, DType dtype, std::size_t index) {
  return with_element(dtype, [&](auto element) {
    std::memcpy(&element, data + index * sizeof element, sizeof element);
    return static_cast<double>(element);
  });
}

double Tensor::at(std::size_t index) const { return number_in(data.data(), dtype, index); }

std::vector<double> Tensor::numbers() const {
  std::vector<double> values(size());
  with_element(dtype, [&](auto element) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, data.data() + i * sizeof element, sizeof element);
      values[i] = static_cast<double>(element);
    }
  });
  return values;
}

void Tensor::set(std::size_t index, double value) {
  if (dtype == DType::boolean) value = value != 0 ? 1 : 0;
  with_element(dtype, [&](auto element) {
    element = narrow<decltype(element)>(value);
    std::memcpy(data.data() + index * sizeof element, &element, sizeof element);
  });
}

std::optional<Tensor> cast(const Tensor& tensor, DType dtype) {
  if (tensor.dtype == dtype) return tensor;
  if (tensor.dtype == DType::string || dtype == DType::string) return std::nullopt;
  Tensor result = Tensor::zeros(dtype, tensor.shape);
  result.structure = tensor.structure;
  const std::size_t count = result.size();
  std::size_t done = 0;
  if (tensor.dtype == DType::uint8 && dtype == DType::float32) {
    // Data sets of pixels come this way. The compiler vectorises a block of fixed size.
    std::array<std::uint8_t, 64> from{};
    std::array<float, from.size()> to{};
    for (; done + from.size() <= count; done += from.size()) {
      std::memcpy(from.data(), &tensor.data[done], sizeof from);
      for (std::size_t i = 0; i < from.size(); ++i) to[i] = from[i];
      std::memcpy(&result.data[done * sizeof(float)], to.data(), sizeof to);
    }
  }
  for (std::size_t i = done; i < count; ++i) {
    const double value = tensor.at(i);
    result.set(i, value);
    if (!is_float(dtype) && (result.at(i) != value || std::abs(value) >= 0x1p53)) return std::nullopt;
  }
  return result;
}

Tensor with_axis_moved(Tensor tensor, std::size_t from, std::size_t to) {
  if (from == to) return tensor;
  const auto count = [&](std::size_t begin, std::size_t end) {
    const auto sizes = std::span(tensor.shape).subspan(begin, end - begin);
    return element_count({sizes.begin(), sizes.end()});
  };
  // The axis and those that it passes are the two sides of a matrix of blocks, which is transposed.
  const std::size_t first = std::min(from, to), end = std::max(from, to) + 1,
                    split = from < to ? from + 1 : from;
  const std::size_t rows = count(first, split), columns = count(split, end);
  const std::size_t block = count(end, tensor.shape.size()) * size_of(tensor.dtype);
  Tensor result = Tensor::zeros(tensor.dtype, with_axis_moved(tensor.shape, from, to));
  for (std::size_t index = 0; index * block < tensor.data.size(); ++index) {
    const std::size_t within = index % (rows * columns);
    const std::size_t place = index - within + within % columns * rows + within / columns;
    std::memcpy(&result.data[place * block], &tensor.data[index * block], block);
  }
  return result;
}

}  // namespace bakeoff
