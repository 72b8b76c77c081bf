// The command line: flags in, exit status out.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/completions.hpp"
#include "cli/console.hpp"
#include "cli/examples.hpp"
#include "cli/settle.hpp"
#include "cli/taking.hpp"
#include "core/error.hpp"
#include "core/version.hpp"
#include "engine/exit_code.hpp"
#include "remote/serve.hpp"

namespace bakeoff {
namespace {

void add_examples(CLI::App& app) {
  for (const auto& [name, examples] : help_examples()) {
    CLI::App& command = *app.get_subcommand(name);
    std::string text = examples.size() > 1 ? "Examples:" : "Example:";
    for (const auto& example : examples) text += fmt::format("\n  bakeoff {} {}", name, example);
    command.footer(command.get_footer().empty() ? text : text + "\n\n" + command.get_footer());
  }
  app.footer("Start with `bakeoff run model.onnx`. Each command's --help has examples.");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Converts a model for every runtime, checks the answers, races them and says which to ship.",
               "bakeoff");
  app.set_version_flag("--version", std::string("bakeoff ") + version);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(36);

  RunCommand run;
  run.settings.command = {argv, argv + argc};
  run.settings.command.front() = "bakeoff";
  CLI::App& run_app = *app.add_subcommand("run", "Convert, check, race and report");
  add_run_flags(run_app, run);
  add_gate_and_machine_flags(run_app, run);
  SuiteCommand suite;
  add_suite_flags(
      *app.add_subcommand("suite", "Run a file's models, here or on other machines, into one report"), suite);

  add_explain_flags(
      *app.add_subcommand("explain",
                          "Run, then say where the time goes, where answers go wrong, and the way out"),
      run);

  RaceCommand race{run};
  add_race_flags(*app.add_subcommand("race", "Race Python and C++ functions in place of a model"), race);
  TuneCommand tune{run};
  add_tune_flags(*app.add_subcommand("tune", "Find the fastest correct setting, and write it as a bundle"),
                 tune);
  VerifyCommand verify;
  CLI::App& verify_app =
      *app.add_subcommand("verify", "Check a bundle's files and answers on this machine, and time it");
  verify_app.add_option("DIR", verify.folder, "Written by `bakeoff tune`")->required()->type_name("");
  verify_app.add_flag("--quiet", verify.quiet, "No progress on stderr");

  PredictCommand predict;
  add_predict_flags(*app.add_subcommand("predict", "Show what a model makes of photos"), predict);
  PrepCommand prep;
  add_prep_flags(*app.add_subcommand("prep", "Write the tensor that a photo becomes"), prep);

  InspectCommand inspect;
  CLI::App& inspect_app = *app.add_subcommand(
      "inspect", "Show a model's tensors, operators and size, and how its inputs would be generated");
  inspect_app.add_option("SOURCE", inspect.source, "A model file, hf:OWNER/MODEL or timm:MODEL")
      ->required()
      ->type_name("");
  inspect_app.add_flag("--trust-pickle", inspect.trust_pickle, trust_help);

  ReportCommand report;
  add_report_flags(
      *app.add_subcommand("report", "Show stored records, or write them as HTML, Markdown or CSV"), report);
  CompareCommand compare;
  add_compare_flags(*app.add_subcommand("compare", "Set separate runs side by side"), compare);
  app.add_subcommand("serve", "What --on starts over ssh")->group("");

  InstallCommand install;
  app.add_subcommand("install", "Set up a backend in a virtual environment of its own, with uv")
      ->add_option("NAME", install.backends, "A backend; see `bakeoff doctor`")
      ->required()
      ->type_name("");

  DoctorCommand doctor;
  app.add_subcommand("doctor", "List the backends, their versions and options, and what is missing")
      ->add_flag("--noise", doctor.noise,
                 "Race two equal candidates to see how small a difference this machine resolves");

  CacheCommand cache;
  single(*app.add_subcommand("cache", "List what the cache holds, or prune it"), "--max-size", "SIZE",
         "Remove what was used least recently until the rest fits; 0 empties it",
         [&](const std::string& text) {
           if (text != "0") return bytes_to(cache.max_bytes, "--max-size")(text);
           cache.max_bytes = 0;
         });
  std::string shell;
  app.add_subcommand("completions", "Print the script that completes commands and flags in a shell")
      ->add_option("SHELL", shell)
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  app.add_subcommand("schema", "Print the JSON Schema of a record");
  add_examples(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    throw InputError("{}; see `bakeoff {}--help`", error.what(),
                     commands.empty() ? "" : commands.front()->get_name() + " ");
  }
  for (const std::string name : {"run", "explain"}) {
    if (!app.got_subcommand(name)) continue;
    settle(*app.get_subcommand(name), run);
    run.explains = name == "explain";
    return execute(run);
  }
  if (app.got_subcommand("tune")) {
    settle(*app.get_subcommand("tune"), tune.run);
    return execute(tune);
  }
  if (app.got_subcommand("race")) return execute(race);
  if (app.got_subcommand("verify")) return execute(verify);
  if (app.got_subcommand("predict")) return execute(predict);
  if (app.got_subcommand("prep")) return execute(prep);
  if (app.got_subcommand("inspect")) return execute(inspect);
  if (app.got_subcommand("report")) return execute(report);
  if (app.got_subcommand("suite")) return execute(suite);
  if (app.got_subcommand("compare")) return execute(compare);
  if (app.got_subcommand("serve")) return serve_one_run();
  if (app.got_subcommand("install")) return execute(install);
  if (app.got_subcommand("doctor")) return execute(doctor);
  if (app.got_subcommand("cache")) return execute(cache);
  if (app.got_subcommand("completions") || app.got_subcommand("schema")) {
    print(shell.empty() ? record_json_schema() : completion_script(app, shell));
    return exit_ok;
  }
  std::fputs(app.help().c_str(), stderr);
  return exit_bad_input;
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
