// bakeoff predict
#include "engine/predict.hpp"

#include <algorithm>
#include <iostream>

#include "check/digest.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "data/labels.hpp"
#include "data/photo_files.hpp"
#include "engine/exit_code.hpp"
#include "report/photos.hpp"

namespace bakeoff {

void fields(auto& field, ClassScore& value) {
  field("class", value.number);
  field("name", value.name);
  field("probability", value.probability);
  field("score", value.score);
}

void fields(auto& field, OutputDigest& value) {
  field("name", value.name);
  field("dtype", value.dtype);
  field("shape", value.shape);
  field("min", value.least);
  field("mean", value.mean);
  field("max", value.most);
  field("not_finite", value.not_finite);
  field("first", value.first);
  field("top", value.classes);
}

namespace {

using Digests = std::vector<OutputDigest>;
/// By file, then by candidate.
using Predictions = std::map<std::string, std::map<std::string, Digests>>;

std::string render_classes(const OutputDigest& output, const Style& style) {
  std::vector<Cell> shares, numbers, names;
  for (const ClassScore& each : output.classes) {
    shares.push_back({fmt::format("{:.1f}%", 100 * each.probability)});
    numbers.push_back({std::to_string(each.number)});
    names.push_back({each.name, names.empty() ? Tone::good : Tone::plain});
  }
  Table table;
  table.add_column("probability", Table::Align::right, shares);
  table.add_column("class", Table::Align::right, numbers);
  table.add_column("name", Table::Align::left, names);
  return table.render(style);
}

std::string render_digests(const Digests& outputs, const Style& style) {
  if (outputs.size() == 1 && !outputs[0].classes.empty()) return render_classes(outputs[0], style);
  Table table;
  const auto column = [&](const char* heading, Table::Align align,
                          const std::function<std::string(const OutputDigest&)>& text) {
    std::vector<Cell> cells;
    for (const OutputDigest& output : outputs) cells.push_back({text(output)});
    table.add_column(heading, align, cells);
  };
  const auto figure = [](std::optional<double> value) { return value ? fmt::format("{:.4g}", *value) : ""; };
  using enum Table::Align;
  column("output", left, [](const auto& output) { return one_line(output.name, 40); });
  column("type", left, &OutputDigest::dtype);
  column("shape", left, [](const auto& output) { return format_shape(output.shape); });
  column("min", right, [&](const auto& output) { return figure(output.least); });
  column("mean", right, [&](const auto& output) { return figure(output.mean); });
  column("max", right, [&](const auto& output) { return figure(output.most); });
  column("NaN or infinite", right,
         [](const auto& output) { return output.not_finite > 0 ? std::to_string(output.not_finite) : ""; });
  column("first values", left, [](const auto& output) { return one_line(join(output.first, " "), 60); });
  std::string text = table.render(style);
  for (const OutputDigest& output : outputs) {
    if (!output.classes.empty())
      text += style.paint("  " + output.name + ":") + '\n' + render_classes(output, style);
  }
  return text;
}

/// Calls `show(file, candidate, outputs)` in the order of the command line.
template <typename Show>
void each_prediction(const PredictCommand& command, const std::vector<Row>& rows, Predictions& predictions,
                     const Show& show) {
  std::vector<std::string> candidates;
  for (const Row& row : rows) add_once(candidates, row.name);
  for (const PhotoFile& photo : list_photos(command.settings.inputs.photos)) {
    for (const auto& candidate : candidates) {
      if (predictions[photo.path].contains(candidate))
        show(photo.path, candidate, predictions[photo.path][candidate]);
    }
  }
}

/// On stderr. Returns the exit status.
int report_faults(const PhotoRecord& photos, const std::vector<Row>& rows) {
  std::vector<std::string> faults;
  for (const Row& row : rows) {
    if (row.status != Status::ok)
      add_once(faults, fmt::format("{} is {}: {}{}", row.name, name_of(row.status), row.reason,
                                   row.log.empty() ? "" : " (log: " + row.log + ")"));
  }
  const int status = !photos.skipped.empty() ? exit_bad_input : faults.empty() ? exit_ok : exit_fault;
  for (const SkippedPhoto& photo : photos.skipped)
    faults.push_back(fmt::format("cannot use {}: {}", photo.file, photo.reason));
  for (const auto& fault : faults) print_error(fault);
  return status;
}

}  // namespace

int execute(const PredictCommand& command) {
  RunSettings settings = command.settings;
  const auto names_file = std::exchange(settings.inputs.class_names, {});
  const auto task = std::exchange(settings.task, {});
  std::vector<std::string> class_names =
      names_file ? read_class_names(*names_file) : std::vector<std::string>{};
  settings.inputs.reads_all = true;

  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);
  Job job(context, catalog, settings);
  const Source& source = job.sources.front();
  if (!names_file) class_names = hub_class_names(source.folder);
  if (job.named.empty() && source.reference.backend != nullptr && source.reference.backend->missing.empty())
    job.named = {{source.reference.backend, {}}};

  Predictions predictions;
  bool has_classes = false, has_names = false;
  const auto rows = predict(job, [&](const Row& row, const std::string& file, const Tensors& outputs) {
    Digests digests;
    for (const Tensor& output : outputs) {
      const auto& specs = source.description.outputs;
      const std::string name =
          digests.size() < specs.size() ? specs[digests.size()].name : std::to_string(digests.size());
      // A detector's rows of scores are not classes.
      const auto kind =
          outputs.size() > 1 && !task && output.size() != class_names.size() ? Task::other : task;
      const auto& classes =
          digests.emplace_back(digest(name, output, kind, command.top, class_names)).classes;
      has_classes = has_classes || !classes.empty();
      has_names = has_names || (!classes.empty() && !classes.front().name.empty());
    }
    predictions[file][row.name] = std::move(digests);
  });
  progress.clear();
  if (names_file && !has_names && !predictions.empty()) {
    throw InputError("--class-names has {} lines, and the model has no output of as many scores",
                     class_names.size());
  }

  const PhotoRecord& photos = job.head.photos.value();
  if (command.as_json) {
    Json all{{"preprocessing", settings_of(photos.preprocessing)}, {"predictions", Json::array()}};
    each_prediction(
        command, rows, predictions, [&](const auto& file, const auto& candidate, const Digests& outputs) {
          all["predictions"].push_back({{"file", file}, {"candidate", candidate}, {"outputs", outputs}});
        });
    print(dump(all) + '\n');
    return report_faults(photos, rows);
  }
  const Style style = style_for(STDOUT_FILENO);
  each_prediction(command, rows, predictions,
                  [&](const auto& file, const auto& candidate, const Digests& outputs) {
                    print(style.paint(file, Tone::strong) + "  " + style.paint(candidate, Tone::faint) +
                          '\n' + render_digests(outputs, style) + '\n');
                  });
  if (const auto warning = guess_warning(photos.preprocessing); !warning.empty())
    print(style.paragraph("! ", warning, Tone::warning));
  print(style.paragraph("· ", preprocessing_sentence(photos.preprocessing)));
  for (const auto& note : job.head.notes) print(style.paragraph("· ", note));
  if (has_classes && !has_names)
    print(style.paragraph("· ", "--class-names FILE gives the classes names, one a line."));
  return report_faults(photos, rows);
}

}  // namespace bakeoff
