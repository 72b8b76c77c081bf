// A placement says which of a photo's pixels make each of the tensor's, and with what weights.
#pragma once

#include <vector>

#include "inputs/image/preprocessing.hpp"

namespace bakeoff {

/// The photo's `source` pixels are resized to `resized`. Of these, `count` from `first` on go to the tensor's
/// pixels from `offset` on.
struct AxisPlacement {
  int source = 0;
  std::int64_t resized = 0, first = 0;
  int count = 0, offset = 0;

  double scale() const { return static_cast<double>(resized) / source; }
  /// Both convert a position, where 0 is the outer edge of the first pixel.
  double to_photo(double position) const {
    return (position - offset + static_cast<double>(first)) / scale();
  }
  double to_tensor(double position) const { return position * scale() - static_cast<double>(first) + offset; }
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
  Span reads;               ///< These are all the pixels that count.
  std::size_t width = 0;    ///< Each result has this many weights.
  std::vector<int> firsts;  ///< Each result's first pixel, counted from `reads.begin`.
  std::vector<std::int32_t> weights;
};

/// These are of the photo as it is decoded, `shrink` times smaller.
Span pixels_read(const AxisPlacement& axis, Filter filter, int shrink, bool is_mirrored);
Taps taps_for(const AxisPlacement& axis, Filter filter, int shrink, bool is_mirrored);

}  // namespace bakeoff
