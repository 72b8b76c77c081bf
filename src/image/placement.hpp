// Which of a photo's pixels make each of the tensor's, and with what weights.
#pragma once

#include <vector>

#include "image/preprocessing.hpp"

namespace bakeoff {

/// The photo's `source` pixels are resized to `resized`. Of these, `count` from `first` on go to the tensor's
/// pixels from `offset` on.
struct AxisPlacement {
  int source = 0;
  std::int64_t resized = 0, first = 0;
  int count = 0, offset = 0;
};

struct Placement {
  AxisPlacement across, down;
};

/// Rounds as torchvision's Resize and CenterCrop do, and a letterbox as YOLOv3's does.
Placement place(Size upright, const Preprocessing& settings);

/// Weights are integers with this many bits after the point. With Pillow's 22, the pixels are Pillow's.
inline constexpr int weight_bits = 22;

/// One axis of a resize. Every result has as many weights, so that the loops over them are predictable.
struct Taps {
  Span reads;               ///< All the pixels that count.
  std::size_t width = 0;    ///< Weights for each result.
  std::vector<int> firsts;  ///< For each result, its first pixel, counted from `reads.begin`.
  std::vector<std::int32_t> weights;
};

/// These are of the photo as it is decoded, `shrink` times smaller.
Span pixels_read(const AxisPlacement& axis, Filter filter, int shrink, bool is_mirrored);
Taps taps_for(const AxisPlacement& axis, Filter filter, int shrink, bool is_mirrored);

}  // namespace bakeoff
