// This is the command line. It takes its flags from the table of settings, and gives back an exit status.
#include <CLI/CLI.hpp>
#include <csignal>

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "base/core/version.hpp"
#include "commands/remote/serve.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/completions.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

struct Subcommand {
  std::string name;
  Commands bit = 0;
  std::function<int(const Settings&)> execute;
  std::string summary;
  std::vector<std::string>
      examples;  ///< They leave out "bakeoff" and the name. A command without any is hidden.
  std::string statuses;
};

int printed(const std::string& text) {
  print(text);
  return exit_ok;
}

/// scripts/generate.py makes Python's keywords and the manual's page of flags from this.
std::string settings_table(const std::vector<Subcommand>& all) {
  Json table;
  for (const Subcommand& command : all) {
    for (const Setting& setting : settings_of(command.bit)) {
      if (setting.is(Setting::operand)) continue;
      table[command.name][setting.name] = {{"form", setting.form},
                                           {"repeats", setting.is(Setting::repeats)},
                                           {"group", setting.group},
                                           {"help", setting.help}};
    }
  }
  return dump(table) + '\n';
}

std::vector<Subcommand> subcommands(const CLI::App& app) {
  const std::string run_statuses =
      "0 all well; 1 a candidate disagreed or could not run, or none holds the rate; 2 wrong call or input; "
      "3 "
      "agreement or a gate inconclusive";
  // clang-format off
  return {
      {"run", commands::run, run_command, "Convert, check, race and report",
       {"model.onnx --batch 1,8,64 --threads 1,2 --html report.html",
        "model.onnx --precision fp32,int8 --data samples.npy --labels labels.npy",
        "timm:resnet18.a1_in1k --backend all --data photos/", "old.onnx new.onnx --max-slowdown 5%"}, run_statuses},
      {"suite", commands::suite, suite_command, "Run a file's models, here or on other machines, into one report",
       {"models.toml --on local,ssh://pi", "tests.xml --dl-benchmark-csv results.csv"}},
      {"explain", commands::explain, explain_command,
       "Run, then say where the time goes, where answers go wrong, and the way out",
       {"model.onnx --precision int8 --data samples.npy"}, run_statuses},
      {"race", commands::race, race_command, "Race Python and C++ functions in place of a model",
       {"functions.py --size 1000,1000000"}},
      {"tune", commands::tune, tune_command, "Find the fastest correct setting, and write it as a bundle",
       {"timm:resnet18.a1_in1k --data photos/ --precision int8 --out shipped",
        "hf:Xenova/all-MiniLM-L6-v2 --data sentences.txt --goal p90 --out shipped"},
       "0 a bundle was written and verified; 1 nothing could be shipped; 2 wrong call or input; 3 agreement "
       "inconclusive"},
      {"verify", commands::verify, verify_command,
       "Check a bundle's files and answers on this machine, and time it", {"shipped"}},
      {"predict", commands::predict, predict_command, "Show what a model makes of photos or text",
       {"timm:resnet18.a1_in1k cat.jpg", "shipped cat.jpg"}},
      {"prep", commands::prep, prep_command, "Write the tensor that a photo becomes",
       {"cat.jpg --size 224x224 --fit crop --out cat.npy"}},
      {"inspect", commands::inspect, inspect_command,
       "Show a model's tensors, operators and size, and how its inputs would be generated", {"model.onnx"}},
      {"report", commands::report, report_command, "Show stored records, or write them as HTML, Markdown or CSV",
       {"record.json --html report.html"}},
      {"compare", commands::compare, compare_command, "Set separate runs side by side",
       {"pi.json desktop.json", "baseline.json today.json --max-slowdown 5% --markdown -"}},
      {"install", commands::install, install_command,
       "Set up a backend in a virtual environment of its own, with uv", {"NAME"}},
      {"doctor", commands::doctor, doctor_command,
       "List the backends, their versions and options, and what is missing", {"--noise"}},
      {"cache", commands::cache, cache_command, "List what the cache holds, or prune it", {"--max-size 2GB"}},
      {"completions", commands::completions,
       [&app](const Settings& settings) { return printed(completion_script(app, settings.operands.front())); },
       "Print the script that completes commands and flags in a shell",
       {"bash > ~/.local/share/bash-completion/completions/bakeoff"}},
      {"schema", 0, [](const Settings& /*settings*/) { return printed(record_json_schema()); },
       "Print the JSON Schema of a record", {"> record.schema.json"}},
      {"serve", 0, [](const Settings& /*settings*/) { return serve_one_run(); }, "What --on starts over ssh"},
      {"settings", 0, [&app](const Settings& /*settings*/) { return printed(settings_table(subcommands(app))); },
     "Print the table of settings"}};
  // clang-format on
}

void add_flag(CLI::App& app, const Setting& setting, TypedSettings& typed) {
  app.option_defaults()->group(setting.group);
  const auto keep = [&typed, name = setting.name](const CLI::results_t& values) {
    typed[name] = values;
    return true;
  };
  const std::string flag = "--" + setting.name + (setting.name == "colour" ? ",--color" : "");
  if (setting.form.empty()) {
    app.add_flag_function(
        flag, [keep](std::int64_t count) { keep({count > 0 ? "true" : "false"}); }, setting.help);
  } else if (setting.is(Setting::operand)) {
    CLI::Option& operand = *app.add_option(setting.form, keep, setting.help);
    if (setting.is(Setting::repeats)) operand.expected(-1)->allow_extra_args()->take_all();
  } else {
    // It takes one value each time, so that it never swallows a source that follows it.
    app.add_option(flag, keep, setting.help)
        ->type_name(setting.form)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void add_subcommand(CLI::App& parent, const Subcommand& command, TypedSettings& typed) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  for (const Setting& setting : settings_of(command.bit)) add_flag(app, setting, typed);
  std::string footer = command.examples.size() > 1 ? "Examples:" : "Example:";
  for (const auto& example : command.examples)
    footer += fmt::format("\n  bakeoff {} {}", command.name, example);
  app.footer(command.statuses.empty() ? footer
                                      : fmt::format("{}\n\nExit status: {}.", footer, command.statuses));
  if (command.examples.empty()) app.group("");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Converts a model for every runtime, checks the answers, races them and says which to ship.",
               "bakeoff");
  app.set_version_flag("--version", std::string("bakeoff ") + version);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(36);
  TypedSettings typed;
  const std::vector<Subcommand> all = subcommands(app);
  for (const Subcommand& command : all) add_subcommand(app, command, typed);
  app.footer("Start with `bakeoff run model.onnx`. Each command's --help has examples.");
  const auto refuse = [&](const std::string& why) {
    const auto chosen = app.get_subcommands();
    throw InputError("{}; see `bakeoff {}--help`", why,
                     chosen.empty() ? "" : chosen.front()->get_name() + " ");
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    refuse(error.what());
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return exit_bad_input;
  }

  const Subcommand& command =
      *std::ranges::find(all, app.get_subcommands().front()->get_name(), &Subcommand::name);
  Settings settings = parse_settings(command.bit, typed);
  for (const Setting& setting : settings_of(command.bit)) {
    const bool is_needed = setting.is(Setting::operand) ||
                           (setting.name == "out" && (command.bit & (commands::run | commands::suite)) == 0);
    if (is_needed && !settings.typed.contains(setting.name))
      refuse((setting.is(Setting::operand) ? "" : "--out ") + setting.form + " is required");
  }
  settings.run.command = {argv, argv + argc};
  settings.run.command.front() = "bakeoff";
  return command.execute(settings);
}

int complain(const std::string& message, int status) {
  print_error(message);
  return status;
}

}  // namespace
}  // namespace bakeoff

int main(int argc, char** argv) {
  using namespace bakeoff;
  std::signal(SIGPIPE, SIG_IGN);  // `| head` must not cost the record.
  try {
    return dispatch(argc, argv);
  } catch (const InputError& error) {
    return complain(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", exit_fault);
  } catch (const std::exception& error) {
    return complain(error.what(), exit_fault);
  } catch (const Interrupted& interrupted) {
    return complain("interrupted before anything was measured", 128 + interrupted.signal);
  }
}
