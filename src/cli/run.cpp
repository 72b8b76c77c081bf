// bakeoff run, bakeoff explain and bakeoff race
#include "engine/run.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/settle.hpp"
#include "core/error.hpp"
#include "explain/explain.hpp"
#include "functions/race.hpp"
#include "suite/errand.hpp"

namespace bakeoff {
namespace {

/// One after the other, so that a machine is not timed while it converts for another.
int run_on_machines(const RunCommand& command) {
  const auto venues = parse_venues(command.on);
  if (std::ranges::count(venues, Venue::Kind::slurm, &Venue::kind) > 0)
    throw InputError("--on slurm is for `bakeoff suite`");
  if (const auto json = command.outputs.find("json"); json != command.outputs.end() && venues.size() > 1) {
    if (json->second == "-")
      throw InputError("--json - holds one machine's record; name a file, and each gets its own");
    for (const Venue& venue : venues) require_writable(record_path_for(json->second, venue.name));
  }
  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);
  std::vector<Record> records;
  int interruption = 0;
  for (const Venue& venue : venues) {
    try {
      const Record& record = records.emplace_back(run_at(context, catalog, command.settings, venue));
      if (record.interrupted && venue.kind == Venue::Kind::local) interruption = record.exit_code;
    } catch (const Interrupted& interrupted) {
      if (records.empty()) throw;
      interruption = 128 + interrupted.signal;
    } catch (const InputError& error) {
      if (std::ranges::all_of(records, [](const Record& record) { return !record.has_machine(); })) throw;
      records.emplace_back(failed_record(command.settings, Status::failed, error.what())).on = venue.name;
    }
    if (interruption != 0) break;
  }
  progress.clear();
  Outputs outputs = command.outputs;
  if (venues.size() > 1 && records.size() == 1 && outputs.contains("json"))
    outputs["json"] = record_path_for(outputs["json"], records.front().on);
  hand_over(
      outputs, records,
      records.size() > 1 ? std::optional(compare_runs(runs_by_machine(records), {}).summary) : std::nullopt);
  return interruption != 0 ? interruption : worst_exit_code(records);
}

}  // namespace

void require_outputs(const RunCommand& command) {
  auto inputs = input_files(command.settings);
  inputs.emplace_back(command.config.value_or(""));
  require_outputs(command.outputs, inputs);
}

int execute(const RunCommand& command) {
  require_latency_bound(command);
  require_outputs(command);
  if (!command.on.empty()) return run_on_machines(command);
  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);
  const Record record = (command.explains ? explain : run)(context, catalog, command.settings);
  progress.clear();
  hand_over(command.outputs, {&record, 1});
  return record.exit_code;
}

int execute(const RaceCommand& command) {
  require_outputs(command.run);
  ProgressLine progress(command.run.quiet);
  Context context(progress);
  const Catalog catalog(context);
  const Record record = race_functions(context, catalog, command.run.settings, command.sizes);
  progress.clear();
  hand_over(command.run.outputs, {&record, 1});
  return record.exit_code;
}

}  // namespace bakeoff
