#include "commands/bundle/write.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "commands/bundle/folder.hpp"
#include "commands/bundle/programs.hpp"
#include "commands/bundle/references.hpp"
#include "commands/bundle/settings.hpp"
#include "commands/bundle/usage.hpp"
#include "pipeline/context/local_folders.hpp"
#include "results/report/terminal.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

/// Another CPU rounds 8-bit arithmetic differently.
constexpr double quantised_tolerance = 0.05;

/// Returns the packages that the model needs besides its backend's.
std::vector<std::string> copy_model(const ModelProblem& problem, const Candidate& winner,
                                    const fs::path& folder, BundleSettings& settings) {
  const Source& source = problem.sources.front();
  Artifact packed{winner.load.artifact};
  if (const std::string& step = winner.backend->manifest.shipping->pack_step; !step.empty())
    packed =
        problem.opener().run(problem.engine.catalog.step(step), source.path, packed.path, {}, winner.backend);
  const fs::path artifact = packed.path, from = artifact.parent_path();
  std::vector<fs::path> names;
  if (artifact == source.artifact.path && !source.is_snapshot) {
    names.push_back(artifact.filename());
    for (const auto& side_file : source.description.side_files) names.push_back(side_file.first);
  } else {
    for (const auto& entry :
         fs::recursive_directory_iterator(from, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file() && entry.path().filename() != entry_file)
        names.push_back(entry.path().lexically_relative(from));
    }
  }
  for (const fs::path& name : names) copy_in(from / name, folder / "model" / name);
  settings.model = "model" / artifact.filename();
  return packed.facts["packages"].empty() ? std::vector<std::string>{} : split(packed.facts["packages"], ' ');
}

BundleSettings settings_for(const ModelProblem& problem, const Candidate& winner, const Row& row) {
  BundleSettings settings{
      .backend = row.backend,
      .host = row.host,
      .precision = row.precision,
      .device = row.device,
      .threads = winner.load.threads,
      .concurrency = row.concurrency,
      .abs_tolerance = winner.is_judged_by_task ? std::nullopt : problem.settings.tolerance.absolute};
  for (const Option& option : winner.backend->manifest.options) {
    if (!option.is_for_converting && (option.device.empty() || option.device == row.device))
      settings.options[option.name] = winner.load.options.at(option.name);
  }
  const bool fixes_inputs = std::ranges::any_of(row.setup.route, [&](const std::string& step) {
    return problem.engine.catalog.step(step).takes_constants;
  });
  const auto& constants = winner.conversion.needs.constants;
  for (const InputSpec& input : winner.load.inputs) {
    settings.inputs.push_back({input.name, std::string(name_of(input.dtype)), input.shape});
    if (fixes_inputs && constants.contains(input.name))
      settings.inputs.back().fixed = constants.at(input.name);
  }
  const Deployment& deployment = problem.deployments[row.workload];
  const Workload& workload = problem.inputs.workloads[row.workload];
  for (auto port = settings.inputs.begin(); auto& axes : accepted_axes(deployment, workload, winner.is_open))
    port++->axes = std::move(axes);
  settings.is_open = winner.is_open;
  settings.held = deployment.held;
  settings.buckets = buckets_of(deployment, workload, winner);
  settings.shares = winner.load.shares;
  settings.environment = winner.backend->manifest.environment;
  for (const Adapter& adapter : winner.backend->manifest.adapters) {
    if (adapter.host == "native") settings.runtime = adapter.runtime;
  }
  settings.writes_inputs = winner.load.spoils_inputs;
  // What was tuned without VNNI has 7-bit weights, or was checked as it is.
  settings.needs_vnni = winner.backend->manifest.shipping->needs_vnni && row.device == "cpu" &&
                        (row.precision == "int8" || problem.sources.front().description.is_quantised) &&
                        !lacks_vnni(problem.engine.machine);
  if (winner.is_judged_by_task || problem.sources.front().description.is_quantised)
    settings.tolerance = quantised_tolerance;
  for (const OutputAgreement& output : row.agreement->outputs) {
    if (!winner.is_judged_by_task) settings.tolerance = std::max(settings.tolerance, output.limit);
  }
  return settings;
}

}  // namespace

ShippedBundle write_bundle(const ModelProblem& problem, const Evaluation& evaluation, std::size_t row,
                           const fs::path& folder, const std::string& name) {
  Record record = evaluation.record;
  Candidate winner = evaluation.plan.candidates[row];
  const Deployment& deployment = problem.deployments[winner.row.workload];
  BundleSettings settings = settings_for(problem, winner, winner.row);
  settings.row = row;
  const std::vector<std::string> packages = copy_model(problem, winner, folder, settings);
  write_references(problem, winner, evaluation.holds_out, folder, settings);
  const PathShortener shorten({&record, 1},
                              local_folders());  // It learns from the command line, which then goes.
  if (!problem.settings.keeps_samples) forget_samples(record, problem.notes_on_samples());
  shorten(record);
  write_text(folder / "settings.json", settings_json(settings));
  if (deployment.task) write_text(folder / "task.json", task_json(*deployment.task));
  if (deployment.task && deployment.task->text)
    copy_in(deployment.folder / "tokenizer.json", folder / "tokenizer.json");
  if (deployment.task && problem.settings.task.has_decoder_script())
    copy_in(problem.settings.task.decode, folder / "decode.py");
  const std::string package =
      write_python(problem.engine, *winner.backend, deployment.task, settings, packages, name, folder);
  write_cpp(problem.engine, *winner.backend, deployment.task, settings, folder);
  replace_file(folder / "record.json", [&](std::ostream& out) { write_json(out, record); });
  write_text(folder / "report.txt", render_terminal(record, {.columns = 110}));
  ShippedBundle shipped{usage_lines(package, deployment.task, settings),
                        cautions_for(deployment, problem.inputs.workloads[winner.row.workload], settings),
                        settings.samples};
  write_text(folder / "README.md", readme_for(problem.engine, shipped.usage, shipped.cautions));
  write_contents(folder);
  return shipped;
}

}  // namespace bakeoff
