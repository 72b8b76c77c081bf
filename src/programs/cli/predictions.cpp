#include "programs/cli/predictions.hpp"

#include "base/core/text.hpp"

namespace bakeoff {

void fields(auto& field, ClassScore& value) {
  visit_members(field, "class, name, probability, score", value.number, value.name, value.probability,
                value.score);
}

void fields(auto& field, ShownOutput& value) {
  OutputDigest& own = value.digest;
  visit_members(field, "name, dtype, shape, min, mean, max, not_finite, first, top", own.name, own.dtype,
                own.shape, own.least, own.mean, own.most, own.not_finite, own.first, value.classes);
}

std::string render_classes(const std::vector<ClassScore>& classes, const char* heading, const Style& style) {
  Table::Rows lines;
  for (const ClassScore& each : classes) {
    lines.push_back({{fmt::format("{:.1f}%", 100 * each.probability)},
                     {std::to_string(each.number)},
                     {each.name, lines.empty() ? Tone::good : Tone::plain}});
  }
  return Table({heading, "class", "name"}, ">><", lines).render(style);
}

std::string render_boxes(const Prediction& answer, const Style& style) {
  Table::Rows lines;
  for (const Box& box : *answer.boxes) {
    std::vector<Cell> line{{std::to_string(lines.size() + 1)},
                           {fmt::format("{:.1f}%", 100 * box.score)},
                           {std::to_string(box.number)},
                           {answer.box_names[lines.size()]}};
    for (const float side : {box.left, box.top, box.right, box.bottom})
      line.push_back({fmt::format("{:.0f}", side)});
    lines.push_back(std::move(line));
  }
  return lines.empty()
             ? "  no object\n"
             : Table({"box", "score", "class", "name", "left", "top", "right", "bottom"}, ">>><>>>>", lines)
                   .render(style);
}

namespace {

std::string render_digests(const std::vector<ShownOutput>& outputs, const Style& style) {
  if (outputs.size() == 1 && !outputs[0].classes.empty())
    return render_classes(outputs[0].classes, "probability", style);
  const auto figure = [](std::optional<double> value) { return value ? fmt::format("{:.4g}", *value) : ""; };
  Table::Rows lines;
  for (const auto& [own, classes] : outputs) {
    lines.push_back({{one_line(own.name, 40)},
                     {own.dtype},
                     {format_shape(own.shape)},
                     {figure(own.least)},
                     {figure(own.mean)},
                     {figure(own.most)},
                     {own.not_finite > 0 ? std::to_string(own.not_finite) : ""},
                     {one_line(join(own.first, " "), 60)}});
  }
  std::string text =
      Table({"output", "type", "shape", "min", "mean", "max", "NaN or infinite", "first values"}, "<<<>>>><",
            lines)
          .render(style);
  for (const ShownOutput& output : outputs) {
    if (!output.classes.empty())
      text += style.paint("  " + output.digest.name + ":") + '\n' +
              render_classes(output.classes, "probability", style);
  }
  return text;
}

}  // namespace

ShownPrediction::ShownPrediction(Predicted predicted, const ModelDescription& model, bool is_main_alone) {
  const Tasks& tasks = predicted.tasks;
  for (std::size_t index = 0; index < predicted.outputs.size(); ++index) {
    const Task* own = tasks.of_output(index);
    if (is_main_alone && own != &tasks.main()) continue;
    const TensorSpec spec =
        index < model.outputs.size() ? model.outputs[index] : TensorSpec{std::to_string(index)};
    ShownOutput& shown =
        outputs.emplace_back(ShownOutput{digest(spec.name, predicted.outputs[index], spec.quantisation)});
    // One of several rows of values, or a lone value, need not be scores of classes.
    if (own == nullptr || (own->is_presumed && !is_main_alone && predicted.outputs.size() > 1) ||
        (own->is_presumed && predicted.outputs[index].size() == 1))
      continue;
    shown.classes = predicted.predictions
                        .at(static_cast<std::size_t>(std::ranges::find(tasks.all, own, &TaskPointer::get) -
                                                     tasks.all.begin()))
                        .classes;
  }
  if (tasks.all.empty()) return;
  task = tasks.main().kind;
  answer = std::move(predicted.predictions.front());
  answer.class_at = nullptr;  // It holds the whole map.
}

bool ShownPrediction::has_classes() const {
  return !answer.box_names.empty() || !answer.areas.empty() ||
         std::ranges::any_of(outputs, [](const ShownOutput& output) { return !output.classes.empty(); });
}

bool ShownPrediction::has_names() const {
  const auto is_named = [](const std::vector<ClassScore>& classes) {
    return !classes.empty() && !classes.front().name.empty();
  };
  return !std::ranges::all_of(answer.box_names, &std::string::empty) || is_named(answer.areas) ||
         std::ranges::any_of(outputs, is_named, &ShownOutput::classes);
}

std::string ShownPrediction::render(const Style& style) const {
  if (answer.boxes) return render_boxes(answer, style);
  if (!answer.areas.empty()) return render_classes(answer.areas, "of the photo", style);
  return answer.score && outputs.size() == 1 ? fmt::format("  score {:.4g}\n", *answer.score)
                                             : render_digests(outputs, style);
}

void ShownPrediction::add_to(Json& entry) const {
  entry["task"] = name_of(task);
  if (answer.boxes) {
    entry["boxes"] = mapped(*answer.boxes, [](const Box& box) {
      return std::array{box.left, box.top, box.right, box.bottom};
    });
    entry.update({{"scores", mapped(*answer.boxes, &Box::score)},
                  {"classes", mapped(*answer.boxes, &Box::number)},
                  {"names", answer.box_names}});
  }
  for (const ClassScore& area : answer.areas)
    entry["areas"].push_back({{"class", area.number}, {"name", area.name}, {"share", area.probability}});
  if (!answer.embedding.empty()) entry["embedding"] = answer.embedding;
  if (answer.score) entry["score"] = *answer.score;
  entry["outputs"] = outputs;
}

}  // namespace bakeoff
