#include "programs/cli/completions.hpp"

#include <CLI/CLI.hpp>

#include "base/core/scenario.hpp"
#include "base/core/text.hpp"
#include "inputs/image/preprocessing.hpp"
#include "pipeline/catalog/catalog.hpp"

namespace bakeoff {
namespace {

using Choices = std::map<std::string, std::vector<std::string>>;

/// By flag. Any other flag that takes a value completes files.
Choices flag_choices() {
  Choices choices{{"--backend", {"all"}},
                  {"--scenario", {pattern_names.begin(), pattern_names.end()}},
                  {"--goal", {goal_names.begin(), goal_names.end()}},
                  {"--effort", {"quick", "normal", "thorough"}}};
  for (const auto& preset : presets()) choices["--preset"].push_back(preset.first);
  for (const PixelFlag& flag : pixel_flags()) {
    if (flag.form.find('|') != std::string::npos) choices["--" + flag.name] = split(flag.form, '|');
  }
  for (const Manifest& manifest : find_manifests(executable_path().parent_path().parent_path())) {
    add_once(choices["--backend"], manifest.name);
    for (const auto& device : manifest.devices) add_once(choices["--device"], device);
    for (const auto& precision : manifest.precisions) add_once(choices["--precision"], precision);
    for (const auto& entry : manifest.precisions_on) {
      for (const auto& precision : entry.second) add_once(choices["--precision"], precision);
    }
  }
  // A shell expands these words, and a backend's folder can have any name.
  for (auto& entry : choices)
    std::erase_if(entry.second, [](const std::string& word) { return file_name_for(word) != word; });
  return choices;
}

std::vector<const CLI::App*> listed_commands(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

std::string bash_script(const CLI::App& app, const Choices& choices) {
  std::vector<std::string> names{"--help", "--version"};
  std::string flag_cases, value_cases;
  for (const CLI::App* command : listed_commands(app)) {
    std::vector<std::string> flags;
    for (const CLI::Option* option : command->get_options()) {
      for (const auto& name : option->get_lnames()) flags.push_back("--" + name);
    }
    names.push_back(command->get_name());
    flag_cases += fmt::format("      {}) offers='{}' ;;\n", command->get_name(), join(flags, " "));
  }
  for (const auto& [flag, values] : choices)
    value_cases += fmt::format("      {}) offers='{}' ;;\n", flag, join(values, " "));
  return fmt::format(R"(_bakeoff() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} offers='' listed='' offer
  if [[ $word == = ]]; then word=''; fi
  if [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if [[ $word == *,* ]]; then listed=${{word%,*}},; fi
  if ((COMP_CWORD == 1)); then
    offers='{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case $before in
{}    esac
  fi
  COMPREPLY=()
  for offer in $offers; do
    if [[ $listed$offer == "$word"* ]]; then COMPREPLY+=("$listed$offer"); fi
  done
}}
complete -o default -F _bakeoff bakeoff
)",
                     join(names, " "), flag_cases, value_cases);
}

std::string fish_script(const CLI::App& app, const Choices& choices) {
  std::string text;
  for (const CLI::App* command : listed_commands(app)) {
    text += fmt::format("complete -c bakeoff -n __fish_use_subcommand -f -a {} -d {}\n", command->get_name(),
                        shell_word(command->get_description()));
    for (const CLI::Option* option : command->get_options()) {
      for (const auto& name : option->get_lnames()) {
        const auto values = choices.find("--" + name);
        text += fmt::format("complete -c bakeoff -n '__fish_seen_subcommand_from {}' -l {} -d {}{}\n",
                            command->get_name(), name, shell_word(option->get_description()),
                            values != choices.end() ? " -x -a " + shell_word(join(values->second, " "))
                            : option->get_items_expected_max() > 0 ? " -r"
                                                                   : "");
      }
    }
  }
  return text;
}

}  // namespace

std::string completion_script(const CLI::App& app, const std::string& shell) {
  if (shell == "fish") return fish_script(app, flag_choices());
  return (shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") +
         bash_script(app, flag_choices());
}

}  // namespace bakeoff
