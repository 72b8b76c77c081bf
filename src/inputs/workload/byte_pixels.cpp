#include "inputs/workload/byte_pixels.hpp"

#include <algorithm>

#include "base/core/error.hpp"

namespace bakeoff {

bool looks_like_pixels(const Array& samples) {
  if (samples.dtype != DType::uint8) return false;
  return std::ranges::any_of(samples.some_rows(0).data,
                             [](std::byte value) { return value > std::byte{127}; });
}

std::optional<std::size_t> channel_axis(const Shape& shape) {
  if (shape.size() < 4) return std::nullopt;
  return shape[1] == 3       ? std::optional<std::size_t>(1)
         : shape.back() == 3 ? std::optional(shape.size() - 1)
                             : std::nullopt;
}

Array normalised(Array bytes, const PixelSettings& values) {
  if (values.contains("colour"))
    throw InputError("this --preset reorders the channels, which is done only for photos");
  const auto axis = channel_axis(bytes.shape);
  PixelSettings settings = values;
  if (!axis) settings["colour"] = "grey";
  const std::size_t stride = axis == 1 ? element_count({bytes.shape.begin() + 2, bytes.shape.end()}) : 1;
  bytes.dtype = DType::float32;
  bytes.read = [own = parse_preprocessing(settings), stride, read = std::move(bytes.read)](
                   std::size_t first, std::size_t count) {
    std::vector<double> numbers = read(first, count).numbers();
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t channel = (first + i) / stride % 3;
      numbers[i] = (numbers[i] * own.scale - own.mean[channel]) / own.deviation[channel];
    }
    return Tensor::of(DType::float32, {static_cast<std::int64_t>(count)}, numbers);
  };
  return bytes;
}

}  // namespace bakeoff
