// One vectorised pass turns, resizes, crops, normalises and lays out a picture.
#pragma once

#include "inputs/image/placement.hpp"

namespace bakeoff {

/// The pixels that the taps read, upright: that at (x, y) is `origin[x * step_x + y * step_y]`. One of the
/// steps is 1 or -1, and `Bitmap::margin` pixels beyond each end of such a line can be read.
struct UprightPixels {
  const Pixel* origin = nullptr;
  std::ptrdiff_t step_x = 1, step_y = 0;
};

/// Where the results go. Strides count elements.
struct Canvas {
  void* origin = nullptr;
  DType dtype = DType::float32;  ///< It is float32, uint8 or int8.
  Colour colour = Colour::rgb;
  std::size_t row_stride = 0;
  std::size_t plane_stride = 0;  ///< It is 0 if the channels are interleaved.
  std::array<float, 3> gain{}, bias{};
};

/// Rounds to 8 bits across and then down, as Pillow does. `scratch` grows as needed.
void resample(const UprightPixels& pixels, const Taps& across, const Taps& down, const Canvas& canvas,
              std::vector<std::int32_t>& scratch);

/// This is resample() without rounding. `pixels` lie in `bitmap`, and are first multiplied by `gain`.
void resample_deep(const Bitmap& bitmap, const UprightPixels& pixels, const Taps& across, const Taps& down,
                   const Canvas& canvas, double gain);

}  // namespace bakeoff
