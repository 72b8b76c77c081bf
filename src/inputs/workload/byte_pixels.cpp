#include "inputs/workload/byte_pixels.hpp"

#include <algorithm>
#include <cstring>

#include "base/core/error.hpp"

namespace bakeoff {

constexpr std::size_t byte_values = 256;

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

Tensor values_of_bytes(const Shape& shape, const PixelSettings& values) {
  if (values.contains("colour"))
    throw InputError("this --preset reorders the channels, which is done only for photos");
  PixelSettings settings = values;
  if (!channel_axis(shape)) settings["colour"] = "grey";
  const Preprocessing own = parse_preprocessing(settings);
  Tensor table = Tensor::zeros(DType::float32, {static_cast<std::int64_t>(own.channels()), byte_values});
  for (std::size_t i = 0; i < table.size(); ++i) {
    const std::size_t channel = i / byte_values;
    table.set(
        i, (static_cast<double>(i % byte_values) * own.scale - own.mean[channel]) / own.deviation[channel]);
  }
  return table;
}

Array normalised(Array bytes, const PixelSettings& values) {
  const auto axis = channel_axis(bytes.shape);
  // A channel lasts this many values. Without channels, the table's one row lasts for ever.
  const std::size_t stride =
      !axis
          ? SIZE_MAX
          : element_count({bytes.shape.begin() + static_cast<std::ptrdiff_t>(*axis) + 1, bytes.shape.end()});
  bytes.dtype = DType::float32;
  bytes.read = [table = values_of_bytes(bytes.shape, values), stride, read = std::move(bytes.read)](
                   std::size_t first, std::size_t count) {
    const Tensor pixels = read(first, count);
    Tensor floats = Tensor::zeros(DType::float32, {static_cast<std::int64_t>(count)});
    for (std::size_t i = 0, left = stride - first % stride, channel = first / stride % 3; i < count; ++i) {
      const std::size_t entry = channel * byte_values + std::to_integer<std::size_t>(pixels.data[i]);
      std::memcpy(&floats.data[i * sizeof(float)], &table.data[entry * sizeof(float)], sizeof(float));
      if (--left > 0) continue;
      left = stride;
      channel = (channel + 1) % 3;
    }
    return floats;
  };
  return bytes;
}

}  // namespace bakeoff
