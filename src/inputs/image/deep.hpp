// This file resizes and normalises pictures of 16-bit pixels, which the vectorised pass would round to 8.
#pragma once

#include "inputs/image/kernels.hpp"

namespace bakeoff {

/// This is resample() without rounding. `pixels` lie in `bitmap`, and are first multiplied by `gain`.
void resample_deep(const Bitmap& bitmap, const UprightPixels& pixels, const Taps& across, const Taps& down,
                   const Canvas& canvas, double gain);

}  // namespace bakeoff
