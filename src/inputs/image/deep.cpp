// This file resizes and normalises pictures of 16-bit pixels, which the vectorised pass would round to 8.
#include <algorithm>
#include <cmath>

#include "inputs/image/kernels.hpp"

namespace bakeoff {
namespace {

double deep_channel(const Bitmap& bitmap, const Pixel* pixel, std::size_t channel, Colour colour) {
  if (colour != Colour::grey) return bitmap.deep_value(pixel, colour == Colour::bgr ? 2 - channel : channel);
  return 0.299 * bitmap.deep_value(pixel, 0) + 0.587 * bitmap.deep_value(pixel, 1) +
         0.114 * bitmap.deep_value(pixel, 2);
}

template <typename Value>
double weighted(const Taps& taps, std::size_t result, Value value_at) {
  double sum = 0;
  for (std::size_t tap = 0; tap < taps.width; ++tap)
    sum += taps.weights[result * taps.width + tap] *
           value_at(static_cast<std::size_t>(taps.firsts[result]) + tap);
  return std::clamp(sum / (1 << weight_bits), 0.0, 65535.0);
}

void store_deep(const Canvas& canvas, std::size_t at, double value) {
  if (canvas.dtype == DType::float32) {
    static_cast<float*>(canvas.origin)[at] = static_cast<float>(value);
  } else if (canvas.dtype == DType::uint8) {
    static_cast<std::uint8_t*>(canvas.origin)[at] =
        static_cast<std::uint8_t>(std::lrint(std::clamp(value, 0.0, 255.0)));
  } else {
    static_cast<std::int8_t*>(canvas.origin)[at] =
        static_cast<std::int8_t>(std::lrint(std::clamp(value, -128.0, 127.0)));
  }
}

}  // namespace

void resample_deep(const Bitmap& bitmap, const UprightPixels& pixels, const Taps& across, const Taps& down,
                   const Canvas& canvas, double gain) {
  const std::size_t channels = canvas.colour == Colour::grey ? 1 : 3, width = across.firsts.size();
  const std::size_t step = canvas.plane_stride == 0 ? channels : 1,
                    plane = std::max<std::size_t>(1, canvas.plane_stride);
  std::vector<double> rows(static_cast<std::size_t>(down.reads.size()) * width);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const Pixel* row = pixels.origin + static_cast<std::ptrdiff_t>(at / width) * pixels.step_y;
      rows[at] = weighted(across, at % width, [&](std::size_t x) {
        return deep_channel(bitmap, row + static_cast<std::ptrdiff_t>(x) * pixels.step_x, channel,
                            canvas.colour);
      });
    }
    for (std::size_t at = 0; at < down.firsts.size() * width; ++at) {
      const double value =
          weighted(down, at / width, [&](std::size_t y) { return rows[y * width + at % width]; });
      store_deep(canvas, at / width * canvas.row_stride + at % width * step + channel * plane,
                 value * gain * canvas.gain[channel] + canvas.bias[channel]);
    }
  }
}

}  // namespace bakeoff
