// `bakeoff predict` prints what a model makes of samples.
#include "commands/predict/predict.hpp"

#include <iostream>

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "commands/bundle/folder.hpp"
#include "inputs/image/preview.hpp"
#include "inputs/workload/photo_files.hpp"
#include "inputs/workload/split.hpp"
#include "pipeline/evaluate/model_problem.hpp"
#include "pipeline/judge/changed_samples.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "programs/cli/predictions.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {

namespace {

/// By sample, then by candidate.
using Predictions = std::map<std::string, std::map<std::string, ShownPrediction>>;

/// Each sample's name in `Predictions`, in the order of the command line or of the file.
std::vector<std::string> sample_names(const Problem& problem) {
  std::vector<std::string> names;
  if (problem.inputs.photos) names = mapped(list_photos(problem.settings.inputs.photos), &PhotoFile::path);
  while (!problem.inputs.photos && names.size() < sample_count(*problem.inputs.given.front()))
    names.push_back(std::to_string(names.size()));
  return names;
}

/// Calls `show(place, sample, candidate, prediction)`.
template <typename Show>
void each_prediction(const Problem& problem, const std::vector<Row>& rows, Predictions& predictions,
                     const Show& show) {
  std::vector<std::string> candidates;
  for (const Row& row : rows) add_once(candidates, row.name);
  for (std::size_t place = 0; const std::string& sample : sample_names(problem)) {
    for (const auto& candidate : candidates) {
      if (predictions[sample].contains(candidate))
        show(place, sample, candidate, predictions[sample].at(candidate));
    }
    ++place;
  }
}

/// A lone file that is no photo holds the samples, as --data would.
void take_file_of_samples(RunSettings& settings) {
  InputFlags& flags = settings.inputs;
  std::error_code ignored;
  const std::string first = flags.photos.front();
  if (flags.photos.size() > 1 || !fs::is_regular_file(first, ignored) || is_photo(first)) return;
  flags.data = settings.sample_files.emplace_back(first);
  flags.photos.clear();
}

/// It names the pictures of --draw, and makes sure that none of them replaces another file.
class DrawingFiles {
 public:
  DrawingFiles(const ModelProblem& problem, const fs::path& folder) {
    if (folder.empty()) return;
    if (!problem.inputs.photos) throw InputError("--draw is for photos");
    if (std::error_code error; !fs::create_directories(folder, error) && error)
      throw InputError("cannot make the folder {}: {}", folder.string(), error.message());
    std::vector<std::string> candidates;
    for (const Candidate& candidate : problem.plan(problem.specs).candidates)
      add_once(candidates, candidate.row.name);
    std::map<std::string, int> uses;
    for (const std::string& photo : sample_names(problem)) {
      for (const std::string& candidate : candidates) {
        const std::string stem =
            fs::path(photo).stem().string() + (candidates.size() > 1 ? "-" + file_name_for(candidate) : "");
        fs::path file = folder / (stem + ".png");
        for (int copy = 2; uses[file]++ > 0; ++copy) file = folder / fmt::format("{}-{}.png", stem, copy);
        require_writable(file);
        require_no_loss(file, "a drawing", is_preview);
        files_[{photo, candidate}] = file;
      }
    }
  }

  void draw(const std::string& photo, const Predicted& own) const {
    if (files_.empty()) return;
    if (own.predictions.empty() || (!own.predictions.front().boxes && !own.predictions.front().class_at))
      throw InputError("--draw is for a detector or a segmenter, and the task here is \"{}\"",
                       name_of(own.tasks.record.kind));
    const std::string png =
        drawing_of(own.given, own.index, own.predictions.front(), longest_drawn_side).png();
    replace_file(files_.at({photo, own.row.name}), [&](std::ostream& out) { out << png; });
  }

 private:
  static constexpr int longest_drawn_side = 2048;
  std::map<std::pair<std::string, std::string>, fs::path> files_;
};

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

int predict_command(const Settings& command) {
  if (is_bundle(command.run.sources.front())) return predict_bundle_command(command);
  RunSettings settings = command.run;
  settings.inputs.reads_all = true;
  take_file_of_samples(settings);

  ProgressLine progress(command.quiet);
  Engine engine(progress);
  settings.purpose = Purpose::prediction;
  const ModelProblem problem(engine, settings);
  const ModelDescription& model = problem.sources.front().description;
  if (settings.task.output && !model.outputs.empty())
    output_named(names_of(model.outputs), *settings.task.output);
  const DrawingFiles drawings(problem, command.out);

  Predictions predictions;
  std::vector<std::string> notes = problem.head.notes;
  bool has_classes = false, has_names = false, wants_names = settings.inputs.class_names.has_value();
  const auto rows = predict(problem, command.top, [&](Predicted&& own) {
    const std::string sample = own.given.photos ? own.given.photos->files.rows(own.index, 1).strings().front()
                                                : std::to_string(own.index);
    const std::string candidate = own.row.name;
    drawings.draw(sample, own);
    if (!own.tasks.all.empty()) add_once(notes, task_sentence(own.tasks.record));
    const ShownPrediction& shown =
        predictions[sample]
            .try_emplace(candidate, std::move(own), model, settings.task.output.has_value())
            .first->second;
    has_classes = has_classes || shown.has_classes();
    has_names = has_names || shown.has_names();
    wants_names = wants_names && !shown.answer.boxes && shown.answer.areas.empty();
  });
  progress.clear();
  if (wants_names && !has_names && !predictions.empty())
    throw InputError("--class-names has {} lines, and the model has no output of as many scores",
                     model.class_names.size());

  const PhotoRecord photos = problem.head.photos.value_or(PhotoRecord{});
  const auto& texts = problem.inputs.given.front()->texts;
  if (command.as_json) {
    Json all{{"preprocessing", settings_of(photos.preprocessing)},
             {"notes", notes},
             {"predictions", Json::array()}};
    each_prediction(
        problem, rows, predictions,
        [&](std::size_t place, const auto& sample, const auto& candidate, const ShownPrediction& shown) {
          Json& entry = all["predictions"].emplace_back(Json::object());
          if (problem.inputs.photos || settings.inputs.data)
            entry["file"] = settings.inputs.data ? settings.inputs.data->string() : sample;
          if (!problem.inputs.photos) entry["sample"] = place;
          if (texts) entry["text"] = texts->at(place);
          entry["candidate"] = candidate;
          shown.add_to(entry);
        });
    print(dump(all) + '\n');
    return report_faults(photos, rows);
  }
  const Style style = style_for(STDOUT_FILENO);
  each_prediction(
      problem, rows, predictions,
      [&](std::size_t place, const auto& sample, const auto& candidate, const ShownPrediction& shown) {
        const std::string title = texts                  ? one_line(join(texts->at(place), " | "), 100)
                                  : settings.inputs.data ? "sample " + sample
                                                         : sample;
        print(style.paint(title, Tone::strong) + "  " + style.paint(candidate, Tone::faint) + '\n' +
              shown.render(style) + '\n');
      });
  if (problem.head.photos) print(style.paragraph("· ", preprocessing_sentence(photos.preprocessing)));
  for (const auto& note : notes) print(style.paragraph("· ", note));
  if (has_classes && !has_names)
    print(style.paragraph("· ", "--class-names FILE gives the classes names, one a line."));
  return report_faults(photos, rows);
}

}  // namespace bakeoff
