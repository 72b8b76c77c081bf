#include "tasks/detector/head_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

/// An end-to-end head has kept no more boxes than this.
constexpr std::size_t most_finished_rows = 1000;

/// This is one output for the first photo, as a table. A list has one column.
struct OutputTable {
  std::size_t output = 0, rows = 0, columns = 0;
  OutputView view;
  bool is_transposed = false;

  float at(std::size_t row, std::size_t column) const {
    return view[is_transposed ? column * rows + row : row * columns + column];
  }
  OutputTable transposed() const { return {output, columns, rows, view, !is_transposed}; }

  template <typename Test>
  bool all(std::size_t first, std::size_t end, Test test) const {
    for (std::size_t index = 0; index < rows * (end - first); ++index) {
      if (!test(at(index / (end - first), first + index % (end - first)))) return false;
    }
    return true;
  }
  template <typename Test>
  bool most_rows(double share, Test test) const {
    double count = 0;
    for (std::size_t row = 0; row < rows; ++row) count += test(row) ? 1 : 0;
    return count >= share * static_cast<double>(rows);
  }

  bool has_shares(std::size_t first, std::size_t end) const {
    return all(first, end, [](float value) { return value > -0.01F && value < 1.01F; });
  }
  bool has_whole_numbers(std::size_t column) const {
    return all(column, column + 1, [](float value) { return value == std::floor(value); });
  }
  bool has_corners() const {
    return most_rows(0.9,
                     [&](std::size_t row) { return at(row, 2) >= at(row, 0) && at(row, 3) >= at(row, 1); });
  }
  /// Returns nothing if there are no rows but the zeros that pad a list.
  std::optional<bool> has_relative_boxes() const {
    if (all(0, 4, [](float value) { return value == 0; })) return std::nullopt;
    return all(0, 4, [](float value) { return !(std::abs(value) > most_relative_position); });
  }
};

class HeadFinder {
 public:
  HeadFinder(const TaskQuestion& question, Size size, std::optional<HeadKind> asked)
      : question_(question), asked_(asked), size_(size) {
    is_in_photo_ = std::ranges::any_of(question.model.inputs, takes_photo_size);
    for (std::size_t output = 0; output < question.outputs.size(); ++output) {
      const Tensor& tensor = question.outputs[output];
      if (tensor.dtype == DType::string || !tensor.structure.empty() || question.says(output, {"hidden"}))
        continue;
      if (question.batch > 1 && !question.sample_shape(output)) continue;
      const OutputView view = OutputView{tensor.data.data(), tensor.dtype, tensor.shape,
                                         question.spec_of(output).quantisation.value_or(Quantisation{})}
                                  .of_sample(0, static_cast<std::size_t>(question.batch));
      Shape shape = view.shape;
      if (shape.size() == 3 && shape[1] == 1) shape.erase(shape.begin() + 1);
      if (shape.size() > 2) continue;
      shape.resize(2, 1);
      tables_.push_back(
          {output, static_cast<std::size_t>(shape[0]), static_cast<std::size_t>(shape[1]), view});
    }
  }

  std::optional<HeadChoice> find() const {
    for (const OutputTable& table : tables_) {
      for (const auto finder : {&HeadFinder::with_indices, &HeadFinder::with_lists, &HeadFinder::with_scores,
                                &HeadFinder::alone}) {
        if (auto choice = (this->*finder)(table)) return choice;
      }
    }
    return std::nullopt;
  }

 private:
  /// Evidence is needed only where the user has named no head.
  bool may_be(HeadKind kind, bool has_evidence) const { return asked_ ? asked_ == kind : has_evidence; }

  HeadChoice choice(HeadKind kind, std::vector<std::size_t> outputs, std::size_t columns,
                    std::optional<bool> is_relative, std::string why) const {
    return {{.kind = kind,
             .outputs = std::move(outputs),
             .size = size_,
             .columns = columns,
             .is_relative = is_relative == true,
             .may_be_relative = !is_relative && !is_in_photo_,
             .is_in_photo = is_in_photo_ && is_relative != true},
            std::move(why)};
  }

  template <typename Test>
  std::vector<const OutputTable*> others(const OutputTable& boxes, Test test) const {
    std::vector<const OutputTable*> found;
    for (const OutputTable& table : tables_) {
      if (&table != &boxes && test(table)) found.push_back(&table);
    }
    return found;
  }

  std::optional<HeadChoice> alone(const OutputTable& given) const {
    if (question_.request.output &&
        output_named(names_of(question_.model.outputs), *question_.request.output) != given.output)
      return std::nullopt;
    const auto is_grid = [&](std::size_t rows) { return !strides_for(size_, rows).empty(); };
    const auto has_anchors = [&](std::size_t rows) { return rows % 3 == 0 && is_grid(rows / 3); };
    if (given.columns == 6 &&
        may_be(HeadKind::end_to_end, given.rows <= most_finished_rows && !is_grid(given.rows) &&
                                         !has_anchors(given.rows) && given.rows > 1 &&
                                         given.has_shares(4, 5) && given.has_whole_numbers(5) &&
                                         given.has_corners()))
      return choice(HeadKind::end_to_end, {given.output}, 6, given.has_relative_boxes(),
                    "each row has corners, a score and a class");

    const bool is_by_columns = is_grid(given.rows) || has_anchors(given.rows)
                                   ? false
                                   : is_grid(given.columns) || given.columns > given.rows;
    const OutputTable table = is_by_columns ? given.transposed() : given;
    if (table.columns < 5) return std::nullopt;
    const bool is_yolo =
        (is_grid(table.rows) || has_anchors(table.rows)) && table.has_shares(4, table.columns);
    const bool is_decoded = table.all(2, 4, [](float side) { return side >= 0; });
    const std::size_t names = question_.model.class_names.size();
    const bool has_objectness =
        names + 5 == table.columns ||
        (names + 4 != table.columns && (has_anchors(table.rows) || (!is_by_columns && table.columns == 85)));
    const bool lacks_objectness =
        !has_objectness && (names + 4 == table.columns || is_by_columns || table.columns == 84);
    const std::string rows = fmt::format("its {} are the cells of YOLO's grids", count_of(table.rows, "row"));
    if (table.columns > 5 && is_grid(table.rows) && may_be(HeadKind::yolox, is_yolo && !is_decoded))
      return choice(HeadKind::yolox, {table.output}, table.columns, false,
                    rows + ", with offsets from each cell");
    if (table.columns > 5 && may_be(HeadKind::yolov5, is_yolo && is_decoded && has_objectness))
      return choice(HeadKind::yolov5, {table.output}, table.columns, table.has_relative_boxes(),
                    rows + ", with a box, an objectness and the classes' scores");
    if (may_be(HeadKind::yolov8, is_yolo && is_decoded && lacks_objectness))
      return choice(HeadKind::yolov8, {table.output}, table.columns, table.has_relative_boxes(),
                    rows + ", with a box and the classes' scores");
    return std::nullopt;
  }

  std::optional<HeadChoice> with_scores(const OutputTable& boxes) const {
    const auto found = others(boxes, [&](const OutputTable& table) {
      return table.rows == boxes.rows && table.columns > 0 && table.view.shape.size() > 1;
    });
    if (boxes.columns != 4 || boxes.rows < 2 || found.size() != 1) return std::nullopt;
    const OutputTable& scores = *found.front();
    if (scores.columns == 4 && question_.says(scores.output, {"box"})) return std::nullopt;
    const std::vector outputs{boxes.output, scores.output};
    const bool are_probabilities = scores.has_shares(0, scores.columns);
    const auto row_of = [&](std::size_t row) {
      std::vector<double> values(scores.columns);
      for (std::size_t column = 0; column < values.size(); ++column) values[column] = scores.at(row, column);
      return values;
    };
    if (may_be(HeadKind::ssd, are_probabilities && boxes.has_corners())) {
      HeadChoice own = choice(HeadKind::ssd, outputs, scores.columns, boxes.has_relative_boxes(),
                              "each row has corners and the classes' probabilities");
      own.head.has_background = scores.columns > 1 && scores.most_rows(1, [&](std::size_t row) {
        const auto values = row_of(row);
        return std::abs(std::reduce(values.begin(), values.end()) - 1) < 0.05;
      });
      return own;
    }
    const bool has_queries = !are_probabilities && boxes.has_shares(0, 4);
    const std::size_t names = question_.model.class_names.size();
    const bool has_no_object =
        names + 1 == scores.columns ||
        (names != scores.columns && scores.most_rows(0.5, [&](std::size_t row) {
          return top_class(row_of(row)) + 1 == scores.columns && scores.at(row, scores.columns - 1) > 0;
        }));
    if (scores.columns > 1 && may_be(HeadKind::detr, has_queries && has_no_object))
      return choice(HeadKind::detr, outputs, scores.columns, true,
                    "each query has a box and logits, of which the last is for no object");
    if (may_be(HeadKind::rt_detr, has_queries))
      return choice(HeadKind::rt_detr, outputs, scores.columns, true,
                    "each query has a box and a logit for each class");
    return std::nullopt;
  }

  std::optional<HeadChoice> with_lists(const OutputTable& boxes) const {
    auto lists = others(
        boxes, [&](const OutputTable& table) { return table.columns == 1 && table.rows == boxes.rows; });
    const auto counts = others(
        boxes, [&](const OutputTable& table) { return table.rows * table.columns == 1 && boxes.rows != 1; });
    if (boxes.columns + lists.size() != 6 || lists.empty() || lists.size() > 2) return std::nullopt;
    // Where names and values leave it open, the classes come first, as the usual exporters have them.
    const auto is_like_classes = [&](const OutputTable* list) {
      return std::tuple(!is_float(list->view.dtype), question_.says(list->output, {"class", "label"}),
                        list->has_whole_numbers(0), !question_.says(list->output, {"score", "conf"}));
    };
    if (is_like_classes(lists.back()) > is_like_classes(lists.front())) std::ranges::reverse(lists);
    const OutputTable& scores = lists.size() == 2 ? *lists.back() : boxes;
    if (!may_be(HeadKind::boxes, lists.front()->has_whole_numbers(0) &&
                                     scores.has_shares(scores.columns - 1, scores.columns) &&
                                     boxes.has_corners()))
      return std::nullopt;
    // TFLite's suppression and the Object Detection API count their boxes, and give shares with y first.
    const bool is_counted_in_floats = counts.size() == 1 && is_float(counts.front()->view.dtype);
    HeadChoice own = choice(HeadKind::boxes, {boxes.output, scores.output, lists.front()->output}, 0,
                            is_counted_in_floats ? std::optional(true) : boxes.has_relative_boxes(),
                            "it lists finished boxes with their scores and classes");
    own.head.is_y_first = is_counted_in_floats;
    if (counts.size() == 1) own.head.outputs.push_back(counts.front()->output);
    return own;
  }

  std::optional<HeadChoice> with_indices(const OutputTable& boxes) const {
    const auto indices = others(boxes, [](const OutputTable& table) {
      return !is_float(table.view.dtype) && (table.columns == 3 || table.view.shape == Shape{3});
    });
    const auto scores = others(boxes, [&](const OutputTable& table) {
      return is_float(table.view.dtype) && table.columns == boxes.rows && table.rows > 0;
    });
    if (boxes.columns != 4 || indices.size() != 1 || scores.size() != 1 || !may_be(HeadKind::indexed, true))
      return std::nullopt;
    HeadChoice own =
        choice(HeadKind::indexed, {boxes.output, scores.front()->output, indices.front()->output},
               scores.front()->rows, boxes.has_relative_boxes(),
               "it gives boxes, scores and the indices that its own suppression chose");
    own.head.is_y_first = true;
    return own;
  }

  const TaskQuestion& question_;
  std::optional<HeadKind> asked_;
  Size size_;
  bool is_in_photo_ = false;
  std::vector<OutputTable> tables_;
};

}  // namespace

std::optional<HeadChoice> choose_head(const TaskQuestion& question) {
  const auto size = question.picture();
  const std::string& name = question.request.decode;
  if (!size && !name.empty()) throw InputError("--decode needs a model with an input for pictures");
  if (!size) return std::nullopt;
  if (name.empty()) return HeadFinder(question, *size, std::nullopt).find();
  if (question.request.has_decoder_script()) {
    Head head{.outputs = std::vector<std::size_t>(question.outputs.size()), .size = *size};
    std::iota(head.outputs.begin(), head.outputs.end(), 0);
    return HeadChoice{head, "--decode names a script"};
  }
  auto choice = HeadFinder(question, *size,
                           static_cast<HeadKind>(std::ranges::find(head_names, name) - head_names.begin()))
                    .find();
  if (!choice) {
    throw InputError(
        "--decode {} does not fit outputs of shape {} at an input of {}; --decode FILE.py takes any", name,
        one_line(list_in_words(mapped(question.outputs,
                                      [](const Tensor& output) { return format_shape(output.shape); })),
                 200),
        format_size(*size));
  }
  choice->why = "--decode names it";
  return choice;
}

}  // namespace bakeoff
