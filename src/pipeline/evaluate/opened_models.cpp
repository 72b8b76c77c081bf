#include "pipeline/evaluate/opened_models.hpp"

#include "base/core/error.hpp"
#include "pipeline/evaluate/generation_problem.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

OpenedModels::OpenedModels(Engine& its_engine, RunSettings asked, std::vector<Source> opened)
    : ProblemData(its_engine, std::move(asked)), sources(std::move(opened)) {
  if ((settings.calibration || settings.calibration_samples) && !settings.wants_int8())
    throw InputError("--calibration{} is for int8; add --precision int8",
                     settings.calibration ? "" : "-samples");
  if (settings.max_accuracy_drop && !settings.inputs.labels && settings.task.metric.empty())
    throw InputError(
        "--max-accuracy-drop needs --labels or --metric; without them, --max-kl or --min-agreement sets the "
        "limit");
  for (const std::string& script :
       {settings.task.metric, settings.task.has_decoder_script() ? settings.task.decode : ""}) {
    if (!script.empty()) require_file(script);
  }
  choose_pipelines(engine, settings.pipelines, true);  // A wrong name is found before any slow work.
  if (sources.empty()) std::ranges::for_each(settings.sources, require_source);
  for (const auto& path : {settings.inputs.data, settings.inputs.labels, settings.inputs.class_names,
                           settings.inputs.tokenizer, settings.calibration}) {
    if (path) require_source(*path);
  }
  for (const fs::path& file : settings.sample_files) files.add(file);
  for (std::size_t index = 0; index < settings.sources.size(); ++index) {
    if (index == sources.size()) sources.push_back(open_source(opener(), settings.sources[index]));
    if (sources[index].generates() != sources.front().generates())
      throw InputError("{} and {} cannot race each other, since only one of them generates text",
                       sources.front().path, sources[index].path);
    sources[index].wiring = wire(sources[index], sources.front());
    files.add(sources[index].files);
  }
}

std::unique_ptr<Problem> problem_of_run(Engine& engine, RunSettings settings) {
  OpenedModels opened(engine, std::move(settings));
  if (opened.sources.front().generates()) return std::make_unique<GenerationProblem>(std::move(opened));
  return std::make_unique<ModelProblem>(std::move(opened));
}

}  // namespace bakeoff
