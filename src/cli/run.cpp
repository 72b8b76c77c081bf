// bakeoff run, bakeoff explain and bakeoff race
#include "engine/run.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "explain/explain.hpp"
#include "functions/race.hpp"
#include "report/terminal.hpp"

namespace bakeoff {
namespace {

void require_output(const fs::path& path, const RunCommand& command) {
  const RunSettings& settings = command.settings;
  require_writable(path);
  std::vector<fs::path> inputs(settings.sources.begin(), settings.sources.end());
  for (const auto& input : {settings.inputs.data, settings.inputs.labels, settings.inputs.tokenizer,
                            settings.inputs.class_names, settings.calibration})
    inputs.push_back(input.value_or(""));
  inputs.emplace_back(command.config.value_or(""));
  inputs.insert(inputs.end(), settings.pipelines.begin(), settings.pipelines.end());
  for (const auto& input : settings.inputs.inputs) inputs.emplace_back(input.substr(input.rfind('=') + 1));
  for (const auto& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(path, input, ignored))
      throw InputError("--json {} would overwrite an input of this run", path.string());
  }
}

/// An interrupted run that timed nothing does not replace an earlier record.
bool is_worth_saving(const Record& record, const fs::path& path) {
  const auto is_timed = [](const Row& row) { return row.latency.has_value(); };
  return !record.interrupted || !fs::exists(path) ||
         std::any_of(record.results.begin(), record.results.end(), is_timed);
}

}  // namespace

void require_record_file(const RunCommand& command) {
  if (command.json && command.json != "-") require_output(*command.json, command);
}

int execute(const RunCommand& command) {
  if (command.scenario.max_latency_s && !command.settings.scenario.p99_bound_s)
    throw InputError("--max-latency is for --scenario server without --rate, or for `bakeoff tune`");
  require_record_file(command);
  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);
  const Record record = (command.explains ? explain : run)(context, catalog, command.settings);
  progress.clear();
  hand_over(record, command);
  return record.exit_code;
}

int execute(const RaceCommand& command) {
  require_record_file(command.run);
  ProgressLine progress(command.run.quiet);
  Context context(progress);
  const Catalog catalog(context);
  const Record record = race_functions(context, catalog, command.run.settings, command.sizes);
  progress.clear();
  hand_over(record, command.run);
  return record.exit_code;
}

void hand_over(const Record& record, const RunCommand& command) {
  if (command.json == "-") {
    write_json(std::cout, record);
    if (!std::cout.flush()) throw Error("cannot write the record to stdout");
    return;
  }
  // Failing to write one of the two must not lose the other.
  std::exception_ptr failure;
  try {
    if (command.json && is_worth_saving(record, *command.json))
      replace_file(*command.json, [&](std::ostream& out) { write_json(out, record); });
  } catch (const Error&) {
    failure = std::current_exception();
  }
  print(render_terminal(record, style_for(STDOUT_FILENO)));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bakeoff
