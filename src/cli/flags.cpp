#include "cli/flags.hpp"

#include <CLI/CLI.hpp>

#include "cli/taking.hpp"

namespace bakeoff {
namespace {

constexpr std::int64_t max_threads = 1024;
constexpr std::int64_t max_batch = 1'000'000'000;

void add_scenario_flags(CLI::App& app, RunCommand& command) {
  ScenarioFlags& flags = command.scenario;
  app.option_defaults()->group("How the application calls");
  single(app, "--scenario", "KIND",
         "back-to-back, paced, throughput, server or sustained. Default: told by these flags",
         word_to(flags.pattern, "--scenario", pattern_names));
  single(app, "--goal", "FIGURE", "What ranks: median, p90, p99 or throughput. Default: by the scenario",
         word_to(flags.goal, "--goal", goal_names));
  single(app, "--rate", "N", "Calls a second. Default when paced: 30", [&](const std::string& text) {
    flags.rate = parse_number(text).value_or(0);
    if (!(flags.rate >= 0.1 && flags.rate <= 1e6))
      throw InputError("--rate takes calls a second, from 0.1 to 1,000,000, not \"{}\"", text);
  });
  repeatable(app, "--concurrency", "LIST",
             "Calls at once, which share the threads. Default: the least of --threads",
             counts_to(command.settings.concurrencies, "--concurrency", max_threads));
  single(app, "--max-latency", "TIME", "A server's bound on p99, such as 50ms; for tune, also a limit",
         [&](const std::string& text) {
           flags.max_latency_s = parse_seconds(text).value_or(0);
           // A plain 50 would be taken for seconds, and hold nothing back.
           if (!(flags.max_latency_s > 0 && flags.max_latency_s < 1e6) || parse_number(text))
             throw InputError("--max-latency takes a time with its unit, such as 50ms, not \"{}\"", text);
         });
  single(app, "--duration", "TIME", "Of each sustained turn. Default: 3min", [&](const std::string& text) {
    flags.duration_s = parse_seconds(text).value_or(0);
    if (!(flags.duration_s >= 0.1 && flags.duration_s <= 86'400))
      throw InputError("--duration takes a time from 0.1s to 24h, not \"{}\"", text);
  });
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
  repeatable(app, "--precision", "LIST", "fp32, tf32, fp16, bf16, int8. Default: fp32",
             words_to(settings.precisions));
  repeatable(app, "--device", "LIST", "cpu, cuda, vulkan, gpu, npu. Default: cpu",
             words_to(settings.devices));
  repeatable(app, "--threads", "LIST", "Default: every usable CPU",
             counts_to(settings.threads, "--threads", max_threads));
  add_pipeline_flag(app, settings);
  repeatable(app, "--batch", "LIST", "Sizes of axis 0. Default: the example's, or 1",
             counts_to(settings.inputs.batches, "--batch", max_batch));
  repeatable(app, "--dim", "NAME=LIST", "Sizes of a named open dimension",
             append_to(settings.inputs.dimensions));
}

void add_seed_flag(CLI::App& app, RunSettings& settings) {
  single(app, "--seed", "N", "For generated inputs and the order of slices. Default: 0",
         [&](const std::string& text) {
           const auto seed = parse_integer(text);
           if (!seed || *seed < 0) throw InputError("--seed takes a whole number from 0, not \"{}\"", text);
           settings.seed = static_cast<std::uint64_t>(*seed);
         });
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
  add_seed_flag(app, settings);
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
         "The share of the reference's top-1 that you will trade. Default: 1%",
         percent_to(settings.max_accuracy_drop, "--max-accuracy-drop"));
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
}

/// Those that `run` and `tune` share. It ends in the group of limits.
void add_job_flags(CLI::App& app, RunCommand& command) {
  app.add_option(
         "SOURCE", command.settings.sources,
         "A model file, hf:OWNER/MODEL or timm:MODEL. Several race each other on the first one's inputs")
      ->type_name("");
  single(app, "--config", "FILE", "Settings in TOML, keyed by these flags' names; flags override them",
         [&](const std::string& path) { command.config = path; });
  add_candidate_flags(app, command.settings);
  add_scenario_flags(app, command);
  add_input_flags(app, command.settings);
  add_pixel_flags(app, command.settings.inputs.pixels);
  add_precision_flags(app, command.settings);
  add_limit_flags(app, command.settings);
}

void add_file_flags(CLI::App& app, Outputs& outputs, bool has_json = false) {
  app.option_defaults()->group("Output (- for stdout, in place of the tables)");
  const auto add = [&](const std::string& kind, const std::string& help) {
    single(app, "--" + kind, "FILE", help,
           [&outputs, kind](const std::string& path) { outputs[kind] = path; });
  };
  if (has_json) add("json", "The record, with raw samples");
  add("html", "The report, as one page with plots");
  add("markdown", "For a pull request or a job's page");
  add("csv", "A line for each row");
  add("trace", "Every slice in time, for Perfetto");
  add("dl-benchmark-csv", "In the 22 columns of dl-benchmark");
}

void add_output_flags(CLI::App& app, RunCommand& command) {
  add_file_flags(app, command.outputs, true);
  app.add_flag("--quiet", command.quiet, "No progress on stderr");
}

void add_gate_flag(CLI::App& app, std::optional<double>& limit, const std::string& baseline) {
  app.option_defaults()->group("Gate");
  single(app, "--max-slowdown", "PERCENT",
         "Exit with 1 if a row is shown to be this much slower than " + baseline,
         percent_to(limit, "--max-slowdown", 1));
}

void add_machines_flag(CLI::App& app, std::vector<std::string>& on, const std::string& more) {
  app.option_defaults()->group("Machines");
  repeatable(app, "--on", "LIST", "local, ssh://[USER@]HOST[:PORT][/PATH/TO/bakeoff]" + more,
             [&on](const std::string& text) {
               for (const auto& word : split(text, ',')) on.emplace_back(trim(word));
             });
}

}  // namespace

void add_tune_flags(CLI::App& app, TuneCommand& command) {
  add_job_flags(app, command.run);
  app.get_option("SOURCE")->description("A model file, hf:OWNER/MODEL or timm:MODEL");
  app.get_option("--precision")->description("Those that you allow besides fp32: fp16, bf16, int8");
  app.get_option("--threads")->description("Those to try. Default: from 1 to every usable CPU");
  app.get_option("--concurrency")
      ->description("Calls at once to try. Default: from 1 to one for each thread");
  app.get_option("--effort")->description("Of the final race: quick, normal or thorough. Default: normal");
  app.get_option("--time-limit")->description("For the whole search. Default: 10min a workload");
  app.remove_option(app.get_option("--pipeline"));
  single(app, "--max-memory", "SIZE", "The most that the shipped setting's process may need",
         bytes_to(command.limits.memory_bytes, "--max-memory"));
  single(app, "--max-file-size", "SIZE", "The most that its model's files may take",
         bytes_to(command.limits.file_bytes, "--max-file-size"));
  single(app, "--host", "KIND", "Whether the application calls from Python or from C++. Default: python",
         [&](const std::string& host) { command.host = host; })
      ->check(CLI::IsMember({"python", "native"}));
  add_output_flags(app, command.run);
  single(app, "--out", "DIR", "Where the bundle goes: a new or empty folder, or an earlier bundle",
         [&](const std::string& path) { command.out = path; });
  app.footer(
      "Exit status: 0 a bundle was written and verified; 1 nothing could be shipped; 2 wrong call or input; "
      "3 agreement inconclusive.");
}

void add_race_flags(CLI::App& app, RaceCommand& command) {
  RunSettings& settings = command.run.settings;
  single(app, "FILE", "", "A .py or .cpp file of functions", append_to(settings.sources))->required();
  repeatable(app, "--size", "LIST", "In place of the file's sizes",
             counts_to(command.sizes, "--size", std::int64_t{1} << 53));
  add_seed_flag(app, settings);
  add_limit_flags(app, settings);
  for (const char* flag : {"--trust-pickle", "--no-fallback"}) app.remove_option(app.get_option(flag));
  app.get_option("--tolerance")
      ->description("The limit on relative error. Default: by the inputs' type and length");
  single(app, "--max-memory", "SIZE", "Candidates that need more together take turns",
         bytes_to(settings.max_memory_bytes, "--max-memory"));
  add_gate_flag(app, settings.max_slowdown, "the first");
  add_output_flags(app, command.run);
}

void add_run_flags(CLI::App& app, RunCommand& command) {
  add_job_flags(app, command);
  single(app, "--max-memory", "SIZE",
         "Candidates that need more together take turns. Default: 90% of what is free",
         bytes_to(command.settings.max_memory_bytes, "--max-memory"));
  add_output_flags(app, command);
  app.footer(
      "Exit status: 0 all well; 1 a candidate disagreed or could not run; 2 wrong call or input; 3 agreement "
      "inconclusive.");
}

void add_explain_flags(CLI::App& app, RunCommand& command) {
  add_run_flags(app, command);
  for (const char* flag :
       {"--pipeline", "--scenario", "--rate", "--concurrency", "--max-latency", "--duration"})
    app.remove_option(app.get_option(flag));
  app.get_option("--goal")->description("What ranks: median, p90 or p99. Default: median");
}

void add_gate_and_machine_flags(CLI::App& app, RunCommand& command) {
  add_gate_flag(app, command.settings.max_slowdown, "on the first source, or than the first row");
  add_machines_flag(app, command.on, "");
}

void add_suite_flags(CLI::App& app, SuiteCommand& command) {
  app.add_option("FILE", command.file, "TOML with a [[model]] for each run, or dl-benchmark's XML")
      ->required()
      ->type_name("");
  single(app, "--out", "DIR", "For the records and the report. Default: FILE's name and -results",
         [&](const std::string& path) {
           if (path.empty()) throw InputError("--out needs a folder's name");
           command.out = path;
         });
  single(app, "--effort", "LEVEL", "In place of the file's", [&](const std::string& effort) {
    command.effort = effort;
  })->check(CLI::IsMember({"quick", "normal", "thorough"}));
  add_machines_flag(app, command.on, ", slurm");
  add_file_flags(app, command.outputs);
  app.add_flag("--quiet", command.quiet, "No progress on stderr");
}

void add_report_flags(CLI::App& app, ReportCommand& command) {
  app.add_option("RECORD", command.records, "A file written by --json, a suite's folder, or - for stdin")
      ->required()
      ->type_name("");
  app.add_flag("--recompute", command.recompute,
               "Derive the verdict from the raw samples; exit 1 if the stored one differs");
  add_file_flags(app, command.outputs);
}

void add_compare_flags(CLI::App& app, CompareCommand& command) {
  CompareSettings& settings = command.settings;
  app.add_option("RECORD", command.runs,
                 "A file written by --json, or a suite's folder. The first is the baseline")
      ->required()
      ->type_name("");
  single(app, "--run-noise", "PERCENT",
         fmt::format("How far chance moves the ratio of two runs. Default: {:g}%", 100 * settings.run_noise),
         percent_to(settings.run_noise, "--run-noise"));
  add_gate_flag(app, settings.max_slowdown, "the baseline's, is gone, or answers differently");
  single(app, "--max-accuracy-drop", "PERCENT", "Lets answers change if top-1 loses no more than this share",
         percent_to(settings.max_accuracy_drop, "--max-accuracy-drop"));
  add_file_flags(app, command.outputs);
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

}  // namespace bakeoff
