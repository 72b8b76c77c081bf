// `bakeoff predict BUNDLE` has the bundle's own class answer the samples.
#include <unistd.h>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "commands/bundle/folder.hpp"
#include "commands/bundle/language_model.hpp"
#include "commands/bundle/settings.hpp"
#include "inputs/workload/photo_files.hpp"
#include "pipeline/open/text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "programs/cli/predictions.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

TextSamples bundle_samples(const TaskFile& task, const InputFlags& flags) {
  if (task.sample == "photo")
    return mapped(list_photos(flags.photos), [](const PhotoFile& photo) { return std::vector{photo.path}; });
  if (task.sample != "text")
    return mapped(flags.photos, [](const std::string& path) { return std::vector{path}; });
  TextSamples texts = typed_texts(flags.photos).samples;
  if (texts.empty() && flags.photos.size() == 1)
    texts = read_texts(flags.photos.front(), {flags.text_columns, true}).samples;
  if (texts.empty()) throw InputError("the bundle takes texts, or one file of them");
  return texts;
}

std::string name_in(const Json& name) { return name.is_string() ? name.get<std::string>() : ""; }

std::string render_answer(const Json& answer, const Style& style) {
  const auto classes = [&](const char* key, const char* share) {
    return mapped(answer[key], [&](const Json& each) {
      return ClassScore{each["class"], name_in(each["name"]), each[share]};
    });
  };
  if (answer.contains("top")) return render_classes(classes("top", "score"), "probability", style);
  if (answer.contains("areas")) return render_classes(classes("areas", "share"), "of the photo", style);
  if (answer.contains("score")) return fmt::format("  score {:.4g}\n", answer["score"].get<double>());
  if (answer.contains("frames")) {
    const auto values = mapped(answer["frames"], [](const Json& value) {
      return value.is_number() ? fmt::format("{:.2g}", value.get<double>()) : dump(value);
    });
    return fmt::format("  {} of {}: {}\n", count_of(values.size(), "frame"), format_seconds(answer["hop_s"]),
                       one_line(join(values, " "), 50));
  }
  if (answer.contains("embedding")) {
    std::vector<std::string> values = mapped(
        answer["embedding"], [](const Json& value) { return fmt::format("{:.4g}", value.get<double>()); });
    return fmt::format("  an embedding of {} values: {}\n", values.size(), one_line(join(values, " "), 50));
  }
  Prediction found{.boxes = Boxes{}, .box_names = mapped(answer["names"], name_in)};
  for (std::size_t box = 0; const Json& sides : answer["boxes"]) {
    found.boxes->push_back(
        {sides[0], sides[1], sides[2], sides[3], answer["scores"][box], answer["classes"][box]});
    ++box;
  }
  return render_boxes(found, style);
}

}  // namespace

int predict_bundle_command(const Settings& command) {
  const fs::path folder = command.run.sources.front();
  for (const auto& entry : command.typed) {
    if (!contains(std::array{"source", "sample", "top", "json", "text-columns", "quiet"}, entry.first))
      throw InputError("--{} is not for a bundle, which holds its own settings", entry.first);
  }
  refuse_language_model(folder);
  if (const auto parts = check_files(folder); parts != std::vector{folder})
    throw InputError("{} has a bundle for each workload; name one, such as {}", folder.string(),
                     parts.front().string());
  if (!fs::exists(folder / "task.json"))
    throw InputError(
        "{} has no predict.py, so it takes only tensors; tune the model again with --data or --task",
        folder.string());
  const TaskFile task = parse_task_file(MappedFile(folder / "task.json").text());
  const TextSamples samples = bundle_samples(task, command.run.inputs);

  ProgressLine progress(command.quiet);
  Engine engine(progress);
  const Backend& backend =
      engine.catalog.backend(parse_bundle_settings(MappedFile(folder / "settings.json").text()).backend);
  if (!backend.missing.empty())
    throw Error("{} needs {}, which is {}", folder.string(), backend.manifest.name, backend.missing);
  const Opener opener{engine, command.run.convert_timeout_s, false};
  Step step = opener.own_step("predict", "predicting", {"numpy"});
  step.backend = backend.manifest.name;
  const Artifact made =
      opener.run(step, folder, fs::absolute(folder),
                 {{"samples", dump(Json(samples))}, {"top", std::to_string(command.top)}}, &backend);
  Json answers = Json::parse(MappedFile(made.path).text());
  progress.clear();

  const Style style = style_for(STDOUT_FILENO);
  for (auto sample = samples.begin(); Json & answer : answers) {
    const std::string title = task.text ? one_line(join(*sample, " | "), 100) : sample->front();
    if (!command.as_json)
      print(style.paint(title, Tone::strong) + '\n' + render_answer(answer, style) +
            (answer.contains("truncated")
                 ? style.paragraph("! ", "The text was cut to the model's limit.", Tone::warning)
                 : "") +
            '\n');
    answer[task.text ? "text" : "file"] = task.text ? Json(*sample) : Json(sample->front());
    answer["task"] = task.task;
    ++sample;
  }
  if (command.as_json) print(dump({{"predictions", answers}}) + '\n');
  return exit_ok;
}

}  // namespace bakeoff
