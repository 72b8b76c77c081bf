// bakeoff run, and bakeoff explain
#include "engine/run.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "explain/explain.hpp"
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

int execute(const RunCommand& command) {
  const bool to_stdout = command.json == "-";
  if (command.json && !to_stdout) require_output(*command.json, command);
  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);
  const Record record = (command.explains ? explain : run)(context, catalog, command.settings);
  progress.clear();

  if (to_stdout) {
    write_json(std::cout, record);
    if (!std::cout.flush()) throw Error("cannot write the record to stdout");
    return record.exit_code;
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
  return record.exit_code;
}

}  // namespace bakeoff
