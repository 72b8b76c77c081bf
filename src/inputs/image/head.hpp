// A head turns a detector's outputs into boxes. docs/tasks.md describes each kind.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>

#include "inputs/image/boxes.hpp"

namespace bakeoff {

enum class HeadKind { yolox, yolov5, yolov8, end_to_end, ssd, detr, rt_detr, boxes, indexed, script };
/// --decode takes all of these but the last.
inline constexpr std::array<std::string_view, 10> head_names{
    "yolox", "yolov5", "yolov8", "end-to-end", "ssd", "detr", "rt-detr", "boxes", "indexed", "script"};

/// Positions up to this are shares of the input, and not pixels.
inline constexpr float most_relative_position = 4;

struct Head {
  HeadKind kind = HeadKind::script;
  /// These are the places of the outputs with the boxes, the scores, the classes or indices, and the count,
  /// as far as the kind has them.
  std::vector<std::size_t> outputs;
  Size size;                 ///< The model's input has this size.
  std::size_t columns = 0;   ///< A row has this many values in a lone output, and else this many scores.
  bool is_relative = false;  ///< Positions are shares of `size`.
  bool may_be_relative =
      false;                ///< The first photo had no box to tell that by, so each photo's own values do.
  bool is_y_first = false;  ///< Corners come as y1, x1, y2, x2.
  bool has_background = false;  ///< The first score of an `ssd` head is for no object.
  bool is_in_photo = false;     ///< The model is told the photo's size, and gives positions in its pixels.

  /// Returns whether the model has chosen its best boxes, whose order the least change of scores can alter.
  bool selects() const {
    return kind == HeadKind::end_to_end || kind == HeadKind::boxes || kind == HeadKind::indexed;
  }
  /// Returns whether one object gets several boxes, which have to be suppressed.
  bool overlaps() const { return !selects() && kind != HeadKind::detr && kind != HeadKind::rt_detr; }
  /// Returns 0 if the outputs do not tell.
  std::size_t classes() const;
};

/// It views one output where the runtime has left it.
struct OutputView {
  const std::byte* data = nullptr;
  DType dtype = DType::float32;
  Shape shape;
  Quantisation quantisation;

  /// Returns one photo's part without the batch axis, or all of it if it has no such axis.
  OutputView of_sample(std::size_t sample, std::size_t batch) const;
  std::size_t size() const { return element_count(shape); }

  float operator[](std::size_t index) const {
    if (dtype != DType::float32)
      return static_cast<float>((number_in(data, dtype, index) - quantisation.zero_point) *
                                quantisation.scale);
    float value = 0;
    std::memcpy(&value, data + index * sizeof value, sizeof value);
    return value;
  }
};

/// Returns how many cells YOLO's grids have at these strides.
std::size_t cell_count(Size size, std::span<const int> strides);
/// Returns the strides whose grids have `cells` cells, or none.
std::vector<int> strides_for(Size size, std::size_t cells);

/// It turns one photo's outputs into boxes before suppression. It may leave out those below `min_score`.
using Decoder = std::function<Boxes(std::span<const OutputView> outputs, double min_score)>;

/// This is the decoder of every kind but `script`. Throws Error if the outputs do not fit the head.
Boxes decode_boxes(const Head& head, std::span<const OutputView> outputs, double min_score);

}  // namespace bakeoff
