#include "inputs/shipped/photo_answers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t box_values = 6;

Boxes boxes_of_script(const OutputView& rows) {
  Boxes boxes;
  for (std::size_t at = 0; at + box_values <= rows.size(); at += box_values)
    boxes.push_back(
        {rows[at], rows[at + 1], rows[at + 2], rows[at + 3], rows[at + 4], static_cast<int>(rows[at + 5])});
  return boxes;
}

void divide_by(std::vector<float>& values, double divisor) {
  for (float& value : values) value = static_cast<float>(value / divisor);
}

}  // namespace

PhotoAnswers::PhotoAnswers(TaskFile file)
    : task(std::move(file)), preprocessing(parse_preprocessing(task.preprocessing)) {}

PhotoAnswer PhotoAnswers::read(std::span<const BakeoffTensor> outputs, std::size_t photo, std::size_t batch,
                               Size size) const {
  const bool is_decoded = task.head && task.head->kind == HeadKind::script;
  std::vector<OutputView> views;
  for (const BakeoffTensor& output : outputs) {
    const auto dtype = dtype_from_code(output.dtype);
    if (!dtype) throw Error("an output has ONNX element type {}", output.dtype);
    const OutputView whole{
        static_cast<const std::byte*>(output.data), *dtype, Shape(output.shape, output.shape + output.rank),
        views.size() < task.quantisations.size() && !is_decoded ? task.quantisations[views.size()]
                                                                : Quantisation{}};
    views.push_back(is_decoded ? whole : whole.of_sample(photo, batch));
  }
  for (const std::size_t place : is_decoded  ? std::vector<std::size_t>{0}
                                 : task.head ? task.head->outputs
                                             : std::vector{task.output}) {
    if (place >= views.size() || views[place].dtype == DType::string)
      throw Error("the model has no output of numbers at place {}, which its task reads", place);
  }
  if (task.head) return {boxes(views, size)};
  const OutputView& output = views[task.output];
  if (task.map) return {{}, mask(output, size)};

  std::vector<float> values(output.size());
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = output[index];
  if (values.empty()) throw Error("the output that holds the answer is empty");
  if (task.task == "classifier") values = probabilities(std::move(values));
  if (task.task == "embedding") values = embedding(values);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw Error("the model's answer holds a value that is not a finite number");
  return {std::move(values)};
}

std::vector<float> PhotoAnswers::boxes(std::span<const OutputView> outputs, Size size) const {
  const Head& head = *task.head;
  const Placement placement = place(size, preprocessing);
  std::vector<float> values;
  for (const Box& found :
       suppressed(head.kind == HeadKind::script ? boxes_of_script(outputs.front())
                                                : decode_boxes(head, outputs, task.suppression.min_score),
                  task.suppression)) {
    const Box box = clipped(head.is_in_photo ? found : in_photo(found, placement), size);
    append(values,
           std::array{box.left, box.top, box.right, box.bottom, box.score, static_cast<float>(box.number)});
  }
  return values;
}

std::vector<std::int32_t> PhotoAnswers::mask(const OutputView& output, Size size) const {
  const MapLayout& map = *task.map;
  const std::vector<int> cells = map.classes_in(output);
  const Placement placement = place(size, preprocessing);
  std::vector<int> columns(static_cast<std::size_t>(size.width));
  for (int x = 0; int& column : columns) column = map.column_at(placement, x++ + 0.5);
  std::vector<std::int32_t> pixels(columns.size() * static_cast<std::size_t>(size.height), -1);
  for (int y = 0; y < size.height; ++y) {
    const int row = map.row_at(placement, y + 0.5);
    if (row < 0) continue;
    const int* own = &cells[static_cast<std::size_t>(row) * map.width];
    std::ranges::transform(columns, &pixels[static_cast<std::size_t>(y) * columns.size()],
                           [&](int column) { return column < 0 ? -1 : own[column]; });
  }
  return pixels;
}

/// A lone score is that of class 1.
std::vector<float> PhotoAnswers::probabilities(std::vector<float> scores) const {
  if (task.activation == "sigmoid") {
    for (float& score : scores) score = 1 / (1 + std::exp(-score));
  } else if (task.activation == "softmax") {
    const float largest = std::ranges::max(scores);
    for (float& score : scores) score = std::exp(score - largest);
    divide_by(scores, std::reduce(scores.begin(), scores.end(), 0.0));
  }
  if (scores.size() == 1) scores.insert(scores.begin(), 1 - scores.front());
  return scores;
}

std::vector<float> PhotoAnswers::embedding(const std::vector<float>& rows) const {
  if (task.width == 0 || rows.size() % task.width != 0)
    throw Error("an output of {} values has no rows of {}", rows.size(), task.width);
  auto taken = std::span(rows);
  if (task.pooling != "mean")
    taken = task.pooling == "cls" ? taken.first(task.width) : taken.last(task.width);
  std::vector<float> sum(task.width);
  for (std::size_t index = 0; index < taken.size(); ++index) sum[index % task.width] += taken[index];
  const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0));
  divide_by(sum, task.normalises && length > 0
                     ? length
                     : static_cast<double>(taken.size()) / static_cast<double>(task.width));
  return sum;
}

}  // namespace bakeoff
