#include "cli/settle.hpp"

#include <CLI/CLI.hpp>

#include "cli/settings_file.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace bakeoff {
namespace {

/// A setting goes through its flag's own parser, unless the flag was typed.
void apply_settings_file(CLI::App& app, const std::string& path) {
  std::map<std::string, CLI::Option*> options;
  std::vector<std::string> keys;
  for (CLI::Option* option : app.get_options()) {
    const std::string key = lower_case(option->get_single_name());
    if (key != "help" && key != "config") options[keys.emplace_back(key)] = option;
  }
  for (const auto& [key, values] : read_settings_file(path, keys)) {
    if (options[key]->count() > 0) continue;
    try {
      options[key]->add_result(values)->run_callback();
    } catch (const std::runtime_error& error) {
      throw InputError("cannot use {}: {}", path, error.what());
    }
  }
}

}  // namespace

void settle(CLI::App& app, RunCommand& command) {
  if (command.config) apply_settings_file(app, *command.config);
  if (command.settings.sources.empty())
    throw InputError("SOURCE is required; see `bakeoff {} --help`", app.get_name());
  command.scenario.has_concurrency = !command.settings.concurrencies.empty();
  command.settings.scenario = choose_scenario(command.scenario);
}

void require_latency_bound(const RunCommand& command) {
  if (command.scenario.max_latency_s && !command.settings.scenario.p99_bound_s)
    throw InputError("--max-latency is for --scenario server without --rate, or for `bakeoff tune`");
}

std::vector<std::string> suite_keys() {
  CLI::App app;
  RunCommand command;
  add_run_flags(app, command);
  add_gate_and_machine_flags(app, command);
  std::vector<std::string> keys{"name"};
  for (const CLI::Option* option : app.get_options()) {
    const std::string key = lower_case(option->get_single_name());
    if (key != "help" && key != "config" && key != "on" && !option->get_group().starts_with("Output"))
      keys.push_back(key);
  }
  return keys;
}

RunSettings parse_run(const std::vector<std::string>& flags, const std::vector<std::string>& sources) {
  CLI::App app;
  RunCommand command;
  add_run_flags(app, command);
  add_gate_and_machine_flags(app, command);
  std::vector<std::string> words = flags;
  for (const auto& source : sources) words.push_back(source.starts_with('-') ? "./" + source : source);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError("{}", error.what());
  }
  settle(app, command);
  require_latency_bound(command);
  command.settings.command = {"bakeoff", "run"};
  command.settings.command.insert(command.settings.command.end(), words.begin(), words.end());
  return command.settings;
}

}  // namespace bakeoff
