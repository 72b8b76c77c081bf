// The command line: flags in, exit status out.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/settings_file.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "core/version.hpp"
#include "engine/exit_code.hpp"

namespace bakeoff {
namespace {

constexpr std::int64_t max_threads = 1024;
constexpr std::int64_t max_batch = 1'000'000'000;

constexpr const char* trust_help = "Load pickled modules and object arrays, which runs their code";

using Take = std::function<void(const std::string&)>;

/// A flag that takes one value each time, so that it never swallows a source that follows it.
CLI::Option* repeatable(CLI::App& app, const std::string& flag, const std::string& form,
                        const std::string& help, const Take& take) {
  const auto each = [take](const CLI::results_t& values) {
    std::ranges::for_each(values, take);
    return true;
  };
  return app.add_option(flag, each, help)
      ->type_name(form)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

CLI::Option* single(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                    const Take& take) {
  return repeatable(app, flag, form, help, take)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

Take append_to(std::vector<std::string>& values) {
  return [&values](const std::string& value) { values.push_back(value); };
}

Take words_to(std::vector<std::string>& values) {
  return [&values](const std::string& text) {
    for (const auto& word : split(text, ',')) values.push_back(lower_case(std::string(trim(word))));
  };
}

template <typename Count>
Take counts_to(std::vector<Count>& values, const std::string& flag, std::int64_t most) {
  return [&values, flag, most](const std::string& text) {
    for (const auto& part : split(text, ',')) {
      const auto count = parse_integer(part);
      if (!count || *count < 1 || *count > most)
        throw InputError("{} takes whole numbers from 1 to {}, not \"{}\"", flag,
                         format_count(static_cast<std::uint64_t>(most)), part);
      values.push_back(static_cast<Count>(*count));
    }
  };
}

Take seconds_to(double& value, const std::string& flag) {
  return [&value, flag](const std::string& text) {
    value = parse_number(text.ends_with('s') ? text.substr(0, text.size() - 1) : text).value_or(0);
    if (!(value > 0)) throw InputError("{} takes a positive number of seconds, not \"{}\"", flag, text);
  };
}

void add_pipeline_flag(CLI::App& app, RunSettings& settings) {
  repeatable(
      app, "--pipeline", "LIST",
      "From photo to tensor: bakeoff, reduced, pillow, opencv, FILE.py; or none, to time the model alone",
      [&](const std::string& text) {
        for (const auto& name : split(text, ',')) settings.pipelines.emplace_back(trim(name));
      });
}

void add_candidate_flags(CLI::App& app, RunSettings& settings) {
  app.option_defaults()->group("What to race (lists form a product)");
  repeatable(
      app, "--backend", "NAME[:KEY=VALUE,...]",
      "Repeatable, or \"all\". Default: the quick, installed ones that suit the source; see `bakeoff doctor`",
      append_to(settings.backends));
  repeatable(app, "--precision", "LIST", "fp32, fp16, bf16, int8. Default: fp32",
             words_to(settings.precisions));
  repeatable(app, "--device", "LIST", "Default: cpu", words_to(settings.devices));
  repeatable(app, "--threads", "LIST", "Default: every usable CPU",
             counts_to(settings.threads, "--threads", max_threads));
  add_pipeline_flag(app, settings);
  repeatable(app, "--batch", "LIST", "Sizes of axis 0. Default: the example's, or 1",
             counts_to(settings.inputs.batches, "--batch", max_batch));
  repeatable(app, "--dim", "NAME=LIST", "Sizes of a named open dimension",
             append_to(settings.inputs.dimensions));
}

void add_input_flags(CLI::App& app, RunSettings& settings) {
  app.option_defaults()->group("Inputs (generated unless given)");
  repeatable(app, "--shape", "NAME=1x3x224x224", "An input's shape", append_to(settings.inputs.shapes));
  repeatable(app, "--input", "NAME=FILE.npy|3,4", "One call's tensor; a single number fills it",
             append_to(settings.inputs.inputs));
  single(app, "--data", "PATH",
         "Samples (.npz, .npy, IDX, .pb, photos, a folder of them, a table, a text file), or ONNX test data",
         [&](const std::string& path) { settings.inputs.data = path; });
  single(app, "--labels", "PATH",
         "The samples' classes (.npy, IDX, a table, a folder for each class); adds accuracy and loss",
         [&](const std::string& path) { settings.inputs.labels = path; });
  single(app, "--class-names", "FILE", "A line for each of the model's classes, in order",
         [&](const std::string& path) { settings.inputs.class_names = path; });
  single(app, "--tokenizer", "FILE", "For a text file. Default: the model's tokenizer.json",
         [&](const std::string& path) { settings.inputs.tokenizer = path; });
  single(app, "--seed", "N", "For generated inputs and the order of slices. Default: 0",
         [&](const std::string& text) {
           const auto seed = parse_integer(text);
           if (!seed || *seed < 0) throw InputError("--seed takes a whole number from 0, not \"{}\"", text);
           settings.seed = static_cast<std::uint64_t>(*seed);
         });
}

void add_pixel_flags(CLI::App& app, PixelFlags& pixels) {
  app.option_defaults()->group("Preprocessing (told by the model and its config, unless given)");
  std::vector<std::string> names;
  for (const auto& preset : presets()) names.push_back(preset.first);
  single(app, "--preset", "NAME", join(names),
         [&](const std::string& name) { pixels.preset = lower_case(name); });
  for (const PixelFlag& flag : pixel_flags()) {
    const bool is_listed = flag.form.size() > 16;
    single(app, "--" + flag.name + (flag.name == "colour" ? ",--color" : ""), is_listed ? "KIND" : flag.form,
           flag.help + (is_listed ? ". One of " + join(split(flag.form, '|')) : ""),
           [&](const std::string& text) {
             pixels.typed[flag.name] = lower_case(text) == "gray" ? "grey" : lower_case(text);
           });
  }
}

void add_task_flag(CLI::App& app, RunSettings& settings) {
  single(app, "--task", "KIND", "What the outputs are. Default: told by their names and values",
         [&](const std::string& task) {
           settings.task = task == "classifier"  ? Task::classifier
                           : task == "embedding" ? Task::embedding
                                                 : Task::other;
         })
      ->check(CLI::IsMember({"classifier", "embedding", "other"}));
}

void add_precision_flags(CLI::App& app, RunSettings& settings) {
  app.option_defaults()->group("Lower precision");
  single(app, "--calibration", "PATH", "Samples to calibrate int8 on. Default: a part of --data, held out",
         [&](const std::string& path) { settings.calibration = path; });
  single(app, "--calibration-samples", "N", "Default: 256, and at most a quarter of --data",
         [&](const std::string& text) {
           const auto count = parse_integer(text);
           if (!count || *count < 1 || *count > max_batch)
             throw InputError("--calibration-samples takes a whole number from 1, not \"{}\"", text);
           settings.calibration_samples = static_cast<std::size_t>(*count);
         });
  single(app, "--max-accuracy-drop", "PERCENT",
         "The share of the reference's top-1 that you will trade. Default: 1%", [&](const std::string& text) {
           const double percent =
               parse_number(text.ends_with('%') ? text.substr(0, text.size() - 1) : text).value_or(-1);
           if (!(percent >= 0 && percent < 100))
             throw InputError(
                 "--max-accuracy-drop takes a percentage from 0 to below 100, such as 2%, not \"{}\"", text);
           settings.max_accuracy_drop = percent / 100;
         });
  add_task_flag(app, settings);
}

void add_limit_flags(CLI::App& app, RunSettings& settings) {
  app.option_defaults()->group("Care and limits");
  single(app, "--effort", "LEVEL", "About 1, 5 or 20 s a candidate at most. Default: normal",
         [&](const std::string& effort) { settings.effort = effort; })
      ->check(CLI::IsMember({"quick", "normal", "thorough"}));
  single(app, "--tolerance", "ERROR", "The limit on relative error. Default: 1e-4 for fp32, 0.1 for int8",
         [&](const std::string& text) {
           const double limit = settings.tolerance.relative.emplace(parse_number(text).value_or(-1));
           if (!(limit >= 0 && limit < 1))
             throw InputError("--tolerance takes a number from 0 to below 1, such as 1e-3, not \"{}\"", text);
         });
  single(app, "--abs-tolerance", "ERROR", "Judge each value by itself, as numpy.allclose does with this atol",
         [&](const std::string& text) {
           const double limit = settings.tolerance.absolute.emplace(parse_number(text).value_or(-1));
           if (!(limit >= 0 && limit < HUGE_VAL))
             throw InputError("--abs-tolerance takes a number from 0, such as 1e-6, not \"{}\"", text);
         });
  app.add_flag("--trust-pickle", settings.trust_pickle, trust_help);
  app.add_flag("--no-fallback", settings.no_fallback,
               "Try no other route, such as a prepared copy, when a candidate's first fails");
  single(app, "--time-limit", "SECONDS", "For the whole run; races are shortened to fit",
         seconds_to(settings.time_limit_s, "--time-limit"));
  single(app, "--timeout", "SECONDS", "For one load or one call. Default: 120",
         seconds_to(settings.timeout_s, "--timeout"));
  single(app, "--convert-timeout", "SECONDS", "For one conversion step. Default: 1800",
         seconds_to(settings.convert_timeout_s, "--convert-timeout"));
  single(app, "--max-memory", "SIZE", "Candidates that need more together take turns. Default: what is free",
         [&](const std::string& text) {
           settings.max_memory_bytes = parse_bytes(text);
           if (!settings.max_memory_bytes)
             throw InputError("--max-memory takes a size such as 512MB or 2GiB, not \"{}\"", text);
         });
}

void add_run_flags(CLI::App& app, RunCommand& command) {
  app.add_option(
         "SOURCE", command.settings.sources,
         "A model file, hf:OWNER/MODEL or timm:MODEL. Several race each other on the first one's inputs")
      ->type_name("");
  single(app, "--config", "FILE", "Settings in TOML, keyed by these flags' names; flags override them",
         [&](const std::string& path) { command.config = path; });
  add_candidate_flags(app, command.settings);
  add_input_flags(app, command.settings);
  add_pixel_flags(app, command.settings.inputs.pixels);
  add_precision_flags(app, command.settings);
  add_limit_flags(app, command.settings);
  app.option_defaults()->group("Output");
  single(app, "--json", "FILE", "Write the record, with raw samples; - for stdout in place of the tables",
         [&](const std::string& path) { command.json = path; });
  app.add_flag("--quiet", command.quiet, "No progress on stderr");
  app.footer(
      "Exit status: 0 all well; 1 a candidate disagreed or could not run; 2 wrong call or input; 3 agreement "
      "inconclusive.");
}

void add_predict_flags(CLI::App& app, PredictCommand& command) {
  RunSettings& settings = command.settings;
  single(app, "SOURCE", "", "A model file, hf:OWNER/MODEL or timm:MODEL", append_to(settings.sources))
      ->required();
  app.add_option("IMAGE", settings.inputs.photos, "Photos, or folders of them")->required()->type_name("");
  repeatable(app, "--backend", "NAME[:KEY=VALUE,...]", "Repeatable, or \"all\". Default: the source's own",
             append_to(settings.backends));
  repeatable(app, "--precision", "LIST", "Default: fp32", words_to(settings.precisions));
  repeatable(app, "--device", "LIST", "Default: cpu", words_to(settings.devices));
  add_pipeline_flag(app, settings);
  single(app, "--calibration", "PATH", "Samples to calibrate int8 on. Default: some of the photos",
         [&](const std::string& path) { settings.calibration = path; });
  repeatable(app, "--input", "NAME=FILE.npy|3,4", "The values of another input",
             append_to(settings.inputs.inputs));
  single(app, "--class-names", "FILE", "A line for each class. Default: those in the model's config",
         [&](const std::string& path) { settings.inputs.class_names = path; });
  single(app, "--top", "N", "How many classes to show. Default: 5", [&](const std::string& text) {
    if (parse_integer(text).value_or(0) < 1)
      throw InputError("--top takes a whole number from 1, not \"{}\"", text);
    command.top = static_cast<std::size_t>(std::min(parse_integer(text).value(), max_batch));
  });
  add_task_flag(app, settings);
  app.add_flag("--json", command.as_json, "Print JSON in place of the tables");
  app.add_flag("--trust-pickle", settings.trust_pickle, trust_help);
  app.add_flag("--quiet", command.quiet, "No progress on stderr");
  add_pixel_flags(app, settings.inputs.pixels);
}

void add_prep_flags(CLI::App& app, PrepCommand& command) {
  app.add_option("IMAGE", command.photos, "Photos, or folders of them; several make a batch")
      ->required()
      ->type_name("");
  repeatable(app, "--out", "FILE", "FILE.npy for the tensor, FILE.png for it as a picture; repeatable",
             append_to(command.outs))
      ->required();
  single(app, "--model", "SOURCE", "Preprocess for this model. Default: RGB, NCHW, float32, 0 to 1",
         [&](const std::string& source) { command.model = source; });
  app.add_flag("--reduced", command.is_reduced,
               "Decode a large JPEG at a smaller scale, which changes the pixels");
  app.add_flag("--trust-pickle", command.trust_pickle, trust_help);
  add_pixel_flags(app, command.pixels);
}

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

int dispatch(int argc, char** argv) {
  CLI::App app("Converts a model for every runtime, checks the answers, races them and says which to ship.",
               "bakeoff");
  app.set_version_flag("--version", std::string("bakeoff ") + version);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(36);

  RunCommand run;
  run.settings.command = {argv, argv + argc};
  run.settings.command.front() = "bakeoff";
  add_run_flags(*app.add_subcommand("run", "Convert, check, race and report"), run);

  add_run_flags(*app.add_subcommand(
                    "explain", "Run, then say where the time goes, where answers go wrong, and the way out"),
                run);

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
  CLI::App& report_app = *app.add_subcommand("report", "Show stored records");
  report_app.add_option("RECORD", report.records, "A file written by --json; - for stdin")
      ->required()
      ->type_name("");
  report_app.add_flag("--recompute", report.recompute,
                      "Derive the verdict from the raw samples; exit 1 if the stored one differs");

  InstallCommand install;
  app.add_subcommand("install", "Set up a backend in a virtual environment of its own, with uv")
      ->add_option("NAME", install.backends, "A backend; see `bakeoff doctor`")
      ->required()
      ->type_name("");

  DoctorCommand doctor;
  app.add_subcommand("doctor", "List the backends, their versions and options, and what is missing")
      ->add_flag("--noise", doctor.noise,
                 "Race two equal candidates to see how small a difference this machine resolves");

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
    if (run.config) apply_settings_file(*app.get_subcommand(name), *run.config);
    if (run.settings.sources.empty()) throw InputError("SOURCE is required; see `bakeoff {} --help`", name);
    run.explains = name == "explain";
    return execute(run);
  }
  if (app.got_subcommand("predict")) return execute(predict);
  if (app.got_subcommand("prep")) return execute(prep);
  if (app.got_subcommand("inspect")) return execute(inspect);
  if (app.got_subcommand("report")) return execute(report);
  if (app.got_subcommand("install")) return execute(install);
  if (app.got_subcommand("doctor")) return execute(doctor);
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
