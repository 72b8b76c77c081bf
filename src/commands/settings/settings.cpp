#include "commands/settings/settings.hpp"

#include <set>
#include "commands/settings/file.hpp"
#include "commands/settings/value.hpp"
#include "pipeline/open/source.hpp"

namespace bakeoff {
namespace {

using PathEdit = std::function<std::string(const fs::path&)>;

void take_values(Commands command, const TypedSettings& typed, Settings& settings) {
  const auto known = settings_of(command);
  for (const auto& entry : typed) {
    if (!contains(known, entry.first, &Setting::name))
      throw InputError("there is no setting \"{}\"", entry.first);
  }
  for (const Setting& setting : known) {
    if (!typed.contains(setting.name)) continue;
    const std::string flag = setting.is(Setting::operand) ? setting.form : "--" + setting.name;
    if (typed.at(setting.name).size() > 1 && !setting.is(Setting::repeats))
      throw InputError("{} takes one value", flag);
    if (!setting.is(Setting::generative) && !setting.is(Setting::local))
      settings.run.tensor_flags.push_back(flag);
    for (const std::string& text : typed.at(setting.name)) setting.take(settings, {flag, text});
  }
}

/// A flag overrides the file's value.
void merge_settings_file(Commands command, const std::string& path, TypedSettings& typed) {
  TypedSettings from_file = read_settings_file(path, command);
  std::erase_if(from_file, [&](const auto& entry) { return typed.contains(entry.first); });
  try {
    Settings unused;
    take_values(command, from_file, unused);
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path, error.what());
  }
  typed.merge(from_file);
}

/// A bare name is a folder if one lies there, and else a program on the PATH.
std::string edit_interpreter(const std::string& option, const fs::path& folder, const PathEdit& edit) {
  const std::string key = option.substr(0, option.find('='));
  if (key == option || (key != "python" && !key.ends_with(".python"))) return option;
  const std::string path = option.substr(key.size() + 1);
  std::error_code ignored;
  const bool is_path = fs::path(path).has_parent_path() || fs::is_directory(folder / path, ignored);
  return is_path && !path.starts_with("~/") ? key + '=' + edit(folder / path) : option;
}

std::vector<fs::path> files_named(const TypedSettings& typed, const std::vector<Paths>& kinds) {
  std::vector<fs::path> files;
  for (const Setting& setting : settings_of(commands::run)) {
    if (!typed.contains(setting.name) || !contains(kinds, setting.paths)) continue;
    for (const std::string& value : typed.at(setting.name))
      edit_paths(setting.paths, value, "",
                 [&](const fs::path& path) { return files.emplace_back(path).string(); });
  }
  return files;
}

}  // namespace

Settings parse_settings(Commands command, TypedSettings typed) {
  if (typed.contains("config")) merge_settings_file(command, typed["config"].front(), typed);
  const auto host = environment_variable("BAKEOFF_HOST");
  if (host && (command & (commands::run | commands::explain)) != 0) typed.insert({"host", {*host}});
  Settings settings;
  take_values(command, typed, settings);
  RunSettings& run = settings.run;
  // The host that the user always has is no request about a language model.
  if (run.host == host) std::erase(run.tensor_flags, "--host");
  run.sample_files = files_named(typed, {Paths::input, Paths::named_input, Paths::script, Paths::scripts});
  if (run.task.kind == TaskKind::classifier) run.inputs.label_kind = LabelKind::classes;
  if (run.task.kind == TaskKind::segmenter) run.inputs.label_kind = LabelKind::masks;
  if (run.task.kind == TaskKind::ranker) run.inputs.label_kind = LabelKind::scores;
  if (!run.task.metric.empty()) run.inputs.label_kind = LabelKind::anything;
  settings.typed = std::move(typed);

  if (command == commands::race && settings.scenario.goal == Goal::throughput)
    throw InputError("functions are called one at a time, so --goal takes median, p90 or p99");
  const std::set rates(run.swept_rates.begin(), run.swept_rates.end());
  if (!rates.empty()) settings.scenario.rate = *rates.begin();
  run.swept_rates.assign(rates.size() > 1 ? rates.begin() : rates.end(), rates.end());
  settings.scenario.has_concurrency = !run.concurrencies.empty();
  run.scenario = choose_scenario(settings.scenario);
  if (!run.scenario.p99_bound_s) run.gate.latency_s = settings.scenario.max_latency_s;
  return settings;
}

std::string edit_paths(Paths paths, const std::string& value, const fs::path& folder, const PathEdit& edit) {
  const auto edited = [&](const std::string& path) { return edit(folder / with_home(path)); };
  const std::size_t start = (paths == Paths::interpreters ? value.find(':') : value.rfind('=')) + 1;
  const std::string before = value.substr(0, start), after = value.substr(start);
  std::error_code ignored;
  switch (paths) {
    case Paths::none: return value;
    case Paths::input: return edited(value);
    case Paths::source: return is_hub_name(value) ? value : edited(value);
    case Paths::output: return value == "-" ? value : edited(value);
    case Paths::named_input:
      return !parse_number(after) && fs::is_regular_file(folder / with_home(after), ignored)
                 ? before + edited(after)
                 : value;
    case Paths::script: return value.ends_with(".py") ? edited(value) : value;
    case Paths::scripts:
      return join(mapped(Value{"", value}.texts(),
                         [&](const auto& name) { return name.ends_with(".py") ? edited(name) : name; }),
                  ",");
    case Paths::interpreters:
      return before + join(mapped(split(after, ','),
                                  [&](const auto& option) { return edit_interpreter(option, folder, edit); }),
                           ",");
  }
  return value;
}

std::vector<fs::path> input_files(const Settings& settings) {
  auto files = files_named(settings.typed, {Paths::source});
  append(files, settings.run.sample_files);
  return files;
}

std::vector<std::string> command_line(const Settings& settings) {
  std::vector<std::string> words;
  const auto known = settings_of(commands::run | commands::tune);
  for (const auto& [name, values] : settings.typed) {
    const auto setting = std::ranges::find(known, name, &Setting::name);
    if (setting == known.end() || setting->is(Setting::local) || setting->is(Setting::operand)) continue;
    for (const std::string& value : values) words.push_back(fmt::format("--{}={}", name, value));
  }
  for (const std::string& source : settings.run.sources)
    words.push_back(source.starts_with('-') ? "./" + source : source);
  return words;
}

}  // namespace bakeoff
