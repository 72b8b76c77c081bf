// `bakeoff run`, `explain` and `race` each make a record and report it.
#include "pipeline/evaluate/evaluator.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "commands/explain/explain.hpp"
#include "commands/functions/functions.hpp"
#include "commands/suite/suite_run.hpp"
#include "pipeline/evaluate/model_problem.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "programs/cli/next_command.hpp"
#include "results/compare/compare.hpp"

namespace bakeoff {
namespace {

/// One after the other, so that a machine is not timed while it converts for another.
int run_on_machines(const Settings& command) {
  require_outputs(command);
  const auto destinations = parse_destinations(command.on);
  if (contains(destinations, Destination::Kind::slurm, &Destination::kind))
    throw InputError("--on slurm is for `bakeoff suite`");
  if (const auto json = command.outputs.find("json");
      json != command.outputs.end() && destinations.size() > 1) {
    if (json->second == "-")
      throw InputError("--json - holds one machine's record; name a file, and each gets its own");
    for (const Destination& destination : destinations)
      require_outputs({{"json", record_path_for(json->second, destination.name)}}, {});
  }
  ProgressLine progress(command.quiet);
  Engine engine(progress);
  std::vector<Record> records;
  int interruption = 0;
  for (const Destination& destination : destinations) {
    try {
      const Record& record = records.emplace_back(run_at(engine, command, destination));
      if (record.interrupted && destination.kind == Destination::Kind::local) interruption = record.exit_code;
    } catch (const Interrupted& interrupted) {
      if (records.empty()) throw;
      interruption = 128 + interrupted.signal;
    } catch (const InputError& error) {
      if (std::ranges::all_of(records, [](const Record& record) { return !record.has_machine(); })) throw;
      records.emplace_back(failed_record(command.run, Status::failed, error.what())).on = destination.name;
    }
    if (interruption != 0) break;
  }
  progress.clear();
  Settings shown = command;
  StringMap& outputs = shown.outputs;
  if (destinations.size() > 1 && records.size() == 1 && outputs.contains("json"))
    outputs["json"] = record_path_for(outputs["json"], records.front().on);
  hand_over(
      shown, records,
      records.size() > 1 ? std::optional(compare_runs(runs_by_machine(records), {}).summary) : std::nullopt);
  return interruption != 0 ? interruption : worst_exit_code(records);
}

int run_here(Commands which, const Settings& command, const std::function<Record(Engine&)>& make_record) {
  require_outputs(command);
  ProgressLine progress(command.quiet);
  Engine engine(progress);
  const Record record = make_record(engine);
  progress.clear();
  hand_over(command, {&record, 1});
  const bool is_first_screen = !command.verbose && !takes_stdout(command.outputs);
  if (const auto next = is_first_screen ? next_command(which, command, record, engine.catalog) : std::nullopt)
    print(render_next(*next, style_for(STDOUT_FILENO, false)));
  return record.exit_code;
}

}  // namespace

void require_outputs(const Settings& command) {
  auto inputs = input_files(command);
  if (command.typed.contains("config")) append(inputs, command.typed.at("config"));
  require_outputs(command.outputs, inputs);
}

int run_command(const Settings& command) {
  if (!command.out.empty() && !command.on.empty())
    throw InputError(
        "--out ships what ran on this machine; `bakeoff tune --on` makes a bundle for another one");
  if (!command.out.empty()) return run_and_ship_command(command);
  if (!command.on.empty()) return run_on_machines(command);
  return run_here(commands::run, command, [&](Engine& engine) {
    return Evaluator(*problem_of_run(engine, command.run)).evaluate().record;
  });
}

int explain_command(const Settings& command) {
  return run_here(commands::explain, command, [&](Engine& engine) { return explain(engine, command.run); });
}

int race_command(const Settings& command) {
  return run_here(commands::race, command,
                  [&](Engine& engine) { return race_functions(engine, command.run, command.sizes); });
}

}  // namespace bakeoff
