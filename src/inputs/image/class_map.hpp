// A class map is a segmenter's output with each pixel's scores reduced to its class.
#pragma once

#include "inputs/image/head.hpp"

namespace bakeoff {

/// This says how a sample's part of the output is laid out.
struct MapLayout {
  std::size_t height = 0, width = 0;
  std::size_t channels = 0;  ///< It is 0 where the output has the classes themselves.
  bool is_channels_last = false;
  bool is_probability = false;  ///< A lone channel is then cut at 0.5, and else at 0.
  Size picture;                 ///< The map covers the model's input, which has this size.

  std::size_t classes() const { return channels == 1 ? 2 : channels; }

  /// Returns each cell's class, row by row. Throws Error if the output has another size.
  std::vector<int> classes_in(const OutputView& output) const;

  /// Each returns the row or the column that shows a position of the photo, or -1 if the model did not see
  /// it.
  int column_at(const Placement& placement, double x) const;
  int row_at(const Placement& placement, double y) const;
};

}  // namespace bakeoff
