#include "inputs/image/head.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/error.hpp"

namespace bakeoff {
namespace {

Box from_centre(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

/// A table of numbers, which may lie column by column.
struct HeadRows {
  HeadRows(const OutputView& its_view, std::size_t its_columns)
      : view(its_view), columns(its_columns), count(view.size() / columns) {
    const auto has = [&](std::size_t from_end) {
      return view.shape.size() >= from_end &&
             view.shape[view.shape.size() - from_end] == static_cast<std::int64_t>(columns);
    };
    if (!has(1) && !has(2))
      throw Error("an output of shape {} does not have the {} columns that its head reads",
                  format_shape(view.shape), columns);
    is_transposed = !has(1);
  }

  float at(std::size_t row, std::size_t column) const {
    return view[is_transposed ? column * count + row : row * columns + column];
  }
  Box corners(std::size_t row) const { return {at(row, 0), at(row, 1), at(row, 2), at(row, 3)}; }
  Box centred(std::size_t row) const { return from_centre(at(row, 0), at(row, 1), at(row, 2), at(row, 3)); }

  /// Returns the largest value before column `end`, and its column.
  std::pair<float, int> best(std::size_t row, std::size_t end) const {
    std::pair best{at(row, 0), 0};
    for (std::size_t column = 1; column < end; ++column) {
      if (const float value = at(row, column); value > best.first) best = {value, static_cast<int>(column)};
    }
    return best;
  }

  const OutputView& view;
  std::size_t columns, count;
  bool is_transposed = false;
};

/// A class or an index that is no whole number in range becomes -1.
int as_index(float value) { return value >= 0 && value < 1e9F ? static_cast<int>(value) : -1; }

/// Returns how many columns the kind's reader takes for granted.
std::size_t least_columns(HeadKind kind) {
  switch (kind) {
    case HeadKind::end_to_end: return 6;
    case HeadKind::yolox:
    case HeadKind::yolov5: return 5;
    case HeadKind::yolov8: return 4;
    case HeadKind::boxes:
    case HeadKind::script: return 0;
    default: return 1;
  }
}

class HeadReader {
 public:
  HeadReader(const Head& head, std::span<const OutputView> outputs, double min_score)
      : head_(head), outputs_(outputs), min_score_(min_score) {}

  Boxes read() {
    if (head_.columns < least_columns(head_.kind))
      throw Error("its head cannot read an output of {} columns", head_.columns);
    switch (head_.kind) {
      case HeadKind::yolox: read_cells(); break;
      case HeadKind::yolov5: read_anchors(); break;
      case HeadKind::yolov8: read_class_rows(); break;
      case HeadKind::end_to_end: read_finished_rows(); break;
      case HeadKind::ssd: read_priors(); break;
      case HeadKind::detr:
      case HeadKind::rt_detr: read_queries(); break;
      case HeadKind::boxes: read_lists(); break;
      case HeadKind::indexed: read_indices(); break;
      case HeadKind::script: break;
    }
    const auto is_small = [](const Box& box) {
      return std::max(box.right, box.bottom) <= most_relative_position;
    };
    if (!head_.is_relative && !(head_.may_be_relative && std::ranges::all_of(boxes_, is_small)))
      return std::move(boxes_);
    const auto width = static_cast<float>(head_.size.width), height = static_cast<float>(head_.size.height);
    for (Box& box : boxes_)
      box = {box.left * width,    box.top * height, box.right * width,
             box.bottom * height, box.score,        box.number};
    return std::move(boxes_);
  }

 private:
  const OutputView& output(std::size_t role) const {
    if (head_.outputs.at(role) >= outputs_.size()) throw Error("an output that its head reads is missing");
    return outputs_[head_.outputs[role]];
  }

  static void require_rows(std::size_t found, std::size_t wanted) {
    if (found != wanted) throw Error("an output has {} rows where its head reads {}", found, wanted);
  }

  void add(Box box, float score, int number) {
    if (head_.is_y_first) box = {box.top, box.left, box.bottom, box.right};
    if (score > min_score_ && number >= 0)
      boxes_.push_back({box.left, box.top, box.right, box.bottom, score, number});
  }

  /// A box counts once for each class that scores enough, as when its makers measure their mAP.
  void add_classes(const Box& box, const HeadRows& scores, std::size_t row, std::size_t first,
                   float objectness) {
    for (std::size_t column = first; column < scores.columns; ++column) {
      if (const float score = objectness * scores.at(row, column); score > min_score_)
        add(box, score, static_cast<int>(column - first));
    }
  }

  void read_cells() {
    const HeadRows rows(output(0), head_.columns);
    const std::vector<int> strides = strides_for(head_.size, rows.count);
    require_rows(rows.count, cell_count(head_.size, strides));
    for (std::size_t row = 0; const int stride : strides) {
      const int across = shrunk(head_.size.width, stride), cells = across * shrunk(head_.size.height, stride);
      for (int cell = 0; cell < cells; ++cell, ++row) {
        if (!(rows.at(row, 4) > min_score_)) continue;
        const auto step = static_cast<float>(stride);
        const std::div_t place = std::div(cell, across);
        add_classes(from_centre((rows.at(row, 0) + static_cast<float>(place.rem)) * step,
                                (rows.at(row, 1) + static_cast<float>(place.quot)) * step,
                                std::exp(rows.at(row, 2)) * step, std::exp(rows.at(row, 3)) * step),
                    rows, row, 5, rows.at(row, 4));
      }
    }
  }

  void read_anchors() {
    const HeadRows rows(output(0), head_.columns);
    for (std::size_t row = 0; row < rows.count; ++row) {
      if (rows.at(row, 4) > min_score_) add_classes(rows.centred(row), rows, row, 5, rows.at(row, 4));
    }
  }

  /// The scores usually lie class by class, and are read in that order.
  void read_class_rows() {
    const HeadRows rows(output(0), head_.columns);
    for (std::size_t column = 4; column < rows.columns; ++column) {
      for (std::size_t row = 0; row < rows.count; ++row) {
        if (const float score = rows.at(row, column); score > min_score_)
          add(rows.centred(row), score, static_cast<int>(column - 4));
      }
    }
  }

  void read_finished_rows() {
    const HeadRows rows(output(0), head_.columns);
    for (std::size_t row = 0; row < rows.count; ++row)
      add(rows.corners(row), rows.at(row, 4), as_index(rows.at(row, 5)));
  }

  void read_priors() {
    const HeadRows corners(output(0), 4), scores(output(1), head_.columns);
    require_rows(scores.count, corners.count);
    for (std::size_t row = 0; row < corners.count; ++row)
      add_classes(corners.corners(row), scores, row, head_.has_background ? 1 : 0, 1);
  }

  /// DETR's last score is for no object. RT-DETR's each stand alone, so one query can give several boxes.
  void read_queries() {
    const HeadRows places(output(0), 4), logits(output(1), head_.columns);
    require_rows(logits.count, places.count);
    const double least_logit = std::log(min_score_ / (1 - min_score_));
    for (std::size_t row = 0; row < places.count; ++row) {
      if (head_.kind == HeadKind::detr) {
        const auto [logit, number] = logits.best(row, logits.columns - 1);
        float sum = 0;
        for (std::size_t column = 0; column < logits.columns; ++column)
          sum += std::exp(logits.at(row, column) - logit);
        add(places.centred(row), 1 / sum, number);
        continue;
      }
      for (std::size_t column = 0; column < logits.columns; ++column) {
        if (const float logit = logits.at(row, column); logit > least_logit)
          add(places.centred(row), 1 / (1 + std::exp(-logit)), static_cast<int>(column));
      }
    }
  }

  /// Where the boxes' output is also the scores', each score follows its corners.
  void read_lists() {
    const bool has_scores = head_.outputs[0] == head_.outputs[1];
    const HeadRows corners(output(0), has_scores ? 5 : 4);
    const OutputView &scores = output(1), &classes = output(2);
    require_rows(classes.size(), corners.count);
    if (!has_scores) require_rows(scores.size(), corners.count);
    std::size_t count = corners.count;
    if (head_.outputs.size() > 3) {
      require_rows(output(3).size(), 1);
      count = std::min(count, static_cast<std::size_t>(std::max(0, as_index(output(3)[0]))));
    }
    for (std::size_t row = 0; row < count; ++row)
      add(corners.corners(row), has_scores ? corners.at(row, 4) : scores[row], as_index(classes[row]));
  }

  /// Each row of ONNX's NonMaxSuppression has a photo, a class and a box.
  void read_indices() {
    const HeadRows corners(output(0), 4), chosen(output(2), 3);
    const OutputView& scores = output(1);
    require_rows(scores.size() / head_.columns, corners.count);
    for (std::size_t row = 0; row < chosen.count; ++row) {
      const auto number = static_cast<std::size_t>(as_index(chosen.at(row, 1))),
                 box = static_cast<std::size_t>(as_index(chosen.at(row, 2)));
      if (number < head_.columns && box < corners.count)
        add(corners.corners(box), scores[number * corners.count + box], static_cast<int>(number));
    }
  }

  const Head& head_;
  std::span<const OutputView> outputs_;
  double min_score_;
  Boxes boxes_;
};

}  // namespace

std::size_t Head::classes() const {
  switch (kind) {
    case HeadKind::yolox:
    case HeadKind::yolov5: return columns - 5;
    case HeadKind::yolov8: return columns - 4;
    case HeadKind::ssd: return columns - (has_background ? 1 : 0);
    case HeadKind::detr: return columns - 1;
    case HeadKind::rt_detr:
    case HeadKind::indexed: return columns;
    default: return 0;
  }
}

OutputView OutputView::of_sample(std::size_t sample, std::size_t batch) const {
  if (shape.empty() || shape.front() != static_cast<std::int64_t>(batch)) return *this;
  OutputView part{data, dtype, {shape.begin() + 1, shape.end()}, quantisation};
  part.data += sample * part.size() * size_of(dtype);
  return part;
}

std::size_t cell_count(Size size, std::span<const int> strides) {
  std::size_t cells = 0;
  for (const int stride : strides)
    cells += static_cast<std::size_t>(shrunk(size.width, stride)) *
             static_cast<std::size_t>(shrunk(size.height, stride));
  return cells;
}

std::vector<int> strides_for(Size size, std::size_t cells) {
  for (const std::vector<int>& strides :
       {std::vector{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}}) {
    // A picture that is smaller than one cell has no such grid.
    if (std::min(size.width, size.height) >= strides.back() && cell_count(size, strides) == cells)
      return strides;
  }
  return {};
}

Boxes decode_boxes(const Head& head, std::span<const OutputView> outputs, double min_score) {
  return HeadReader(head, outputs, min_score).read();
}

}  // namespace bakeoff
