// This table declares every setting. After a change, build and run scripts/generate.py for Python.
#include "commands/settings/settings.hpp"
#include "commands/settings/value.hpp"
#include "inputs/formats/sound.hpp"
#include "results/compare/compare.hpp"
#include "results/report/study.hpp"

namespace bakeoff {
namespace {

constexpr std::int64_t max_threads = 1024, max_batch = 1'000'000'000, max_frame_samples = 10'000'000,
                       max_tokens = 1'000'000;

constexpr std::array generative_names{"source",       "backend",           "precision",      "device",
                                      "threads",      "prompt-tokens",     "new-tokens",     "task",
                                      "data",         "text-columns",      "max-kl",         "seed",
                                      "effort",       "trust-pickle",      "no-fallback",    "time-limit",
                                      "timeout",      "convert-timeout",   "max-memory",     "max-latency",
                                      "max-slowdown", "max-memory-growth", "max-peak-memory"};

std::vector<Setting> all_settings() {
  using namespace commands;
  using enum Setting::Trait;
  constexpr Commands models = run | explain | tune, races = models | race, loads = run | tune;
  constexpr Commands reports = races | suite | report | compare, photos = models | predict | prep;
  std::vector<Setting> table;
  std::string group;
  const auto add = [&](Setting setting) { table.emplace_back(std::move(setting)).group = group; };
  const std::string a_source = "A model file, hf:OWNER/MODEL or timm:MODEL",
                    any_goal = "What ranks: median, p90 or p99. Default: median";

  // The statement takes the value `v` into the settings `s`.
#define TAKE(...) [=](Settings& s, const Value& v) { __VA_ARGS__; }
  // clang-format off
  group = "Options";
  const auto take_source = TAKE(s.run.sources.push_back(v.text));
  const auto take_operand = TAKE(s.operands.push_back(v.text));
  add({"source", "SOURCE", models, a_source + ". Several race each other on the first one's inputs",
       take_source, operand | repeats, Paths::source, {{tune, a_source}}});
  add({"source", "SOURCE", predict | inspect, a_source, take_source, operand, Paths::source,
       {{predict, a_source + "; or a bundle"}}});
  add({"source", "FILE", race, "A .py or .cpp file of functions", take_source, operand, Paths::source});
  add({"sample", "SAMPLE", predict, "Photos or folders of them; or texts; or one file of text or samples",
       TAKE(s.run.inputs.photos.push_back(v.text)), operand | repeats});
  add({"image", "IMAGE", prep, "Photos, or folders of them; several make a batch", take_operand, operand | repeats});
  add({"file", "FILE", suite, "TOML with a [[model]] for each run, or dl-benchmark's XML", take_operand, operand});
  add({"record", "RECORD", report | compare, "A file written by --json, a suite's folder, or - for stdin",
       take_operand, operand | repeats, Paths::none,
       {{compare, "A file written by --json, or a suite's folder. The first is the baseline"}}});
  add({"dir", "DIR", verify, "A bundle, as --out writes it", take_operand, operand});
  add({"name", "NAME", install, "A backend; see `bakeoff doctor`", take_operand, operand | repeats});
  add({"shell", "SHELL", completions, "bash, zsh or fish",
       TAKE(s.operands = {v.one_of({"bash", "zsh", "fish"})}), operand});
  add({"config", "FILE", models, "Settings in TOML, keyed by these flags' names; flags override them",
       [](Settings& /*s*/, const Value& /*v*/) {}, local});
  add({"size", "LIST", race, "The sizes to race, in place of the file's",
       TAKE(append(s.sizes, v.counts<std::int64_t>(std::int64_t{1} << 53))), repeats});
  add({"top", "N", predict, "How many classes to show. Default: 5",
       TAKE(s.top = static_cast<std::size_t>(std::min<std::uint64_t>(v.whole_number(1), max_batch)))});
  add({"draw", "DIR", predict, "Write each photo there with its boxes or its mask",
       TAKE(if (v.text.empty()) v.refuse("a folder's name"); s.out = v.text)});
  add({"json", "", predict, "Print JSON in place of the tables", TAKE(s.as_json = v.truth())});
  add({"out", "FILE", prep, "FILE.npy for the tensor, FILE.png for it as a picture; repeatable",
       TAKE(s.prepared_files.push_back(v.text)), repeats});
  add({"model", "SOURCE", prep, "Preprocess for this model. Default: RGB, NCHW, float32, 0 to 1",
       TAKE(s.model = v.text)});
  add({"reduced", "", prep, "Decode a large JPEG at a smaller scale, which changes the pixels",
       TAKE(s.is_reduced = v.truth())});
  add({"recompute", "", report, "Derive the verdict from the raw samples; exit 1 if the stored one differs",
       TAKE(s.recomputes = v.truth())});
  add({"run-noise", "PERCENT", compare, fmt::format("How far chance moves the ratio of two runs. Default: {:g}%",
       100 * CompareSettings{}.run_noise), TAKE(s.run_noise = v.share())});
  add({"noise", "", doctor, "Race two equal candidates to see how small a difference this machine resolves",
       TAKE(s.measures_noise = v.truth())});
  add({"max-size", "SIZE", cache, "Remove what was used least recently until the rest fits; 0 empties it",
       TAKE(s.max_cache_bytes = v.text == "0" ? 0 : v.bytes())});

  group = "What to race (lists form a product)";
  add({"backend", "NAME[:KEY=VALUE,...]", models | predict,
       "Repeatable, or \"all\". Default: the quick, installed ones that suit the source; see `bakeoff doctor`",
       TAKE(s.run.backends.push_back(v.text)), repeats, Paths::interpreters,
       {{predict, "Repeatable, or \"all\". Default: the source's own"}}});
  add({"precision", "LIST", models | predict, "fp32, tf32, fp16, bf16, int8; int4 for language models. Default: fp32",
       TAKE(append(s.run.precisions, v.words())), repeats, Paths::none,
       {{tune, "Those that you allow besides fp32: fp16, bf16, int8"}}});
  add({"device", "LIST", models | predict, "cpu, cuda, vulkan, gpu, npu. Default: cpu",
       TAKE(append(s.run.devices, v.words())), repeats});
  add({"threads", "LIST", models, "How many threads a runtime gets. Default: one for each physical performance core",
       TAKE(append(s.run.threads, v.counts<int>(max_threads))), repeats, Paths::none,
       {{tune, "Those to try. Default: from 1 to every usable CPU"}}});
  add({"pipeline", "LIST", run | predict,
       "From photo to tensor: bakeoff, reduced, pillow, opencv, FILE.py; or none, to time the model alone",
       TAKE(append(s.run.pipelines, v.texts())), repeats, Paths::scripts});
  add({"batch", "LIST", models, "Batch sizes. Default: the example's, or 1",
       TAKE(append(s.run.inputs.batches, v.counts<std::int64_t>(max_batch))), repeats});
  add({"dim", "NAME=LIST", models, "Sizes of a named open dimension",
       TAKE(s.run.inputs.dimensions.push_back(v.text)), repeats});

  group = "How the application calls";
  add({"scenario", "KIND", loads,
       "back-to-back, paced, throughput, server or sustained. Default: told by these flags",
       TAKE(s.scenario.pattern = v.place_in<Pattern>(pattern_names))});
  add({"host", "KIND", models, "From Python or from C++: python or native. Default: python if a rival needs it",
       TAKE(s.run.host = v.one_of({"python", "native"})), 0, Paths::none,
       {{tune, "From Python or from C++: python or native. Default: python"}}});
  add({"goal", "FIGURE", races, "What ranks: median, p90, p99 or throughput. Default: by the scenario",
       TAKE(s.scenario.goal = v.place_in<Goal>(goal_names)), 0, Paths::none, {{explain | race, any_goal}}});
  add({"rate", "LIST", loads, "Calls a second. Default when paced: 30",
       TAKE(for (const Value& item : v.items()) s.run.swept_rates.push_back(
           item.within(parse_number(item.text), 0.1, 1e6, "calls a second, from 0.1 to 1000000"))), repeats});
  add({"concurrency", "LIST", loads, "Calls at once, which share the threads. Default: the least of --threads",
       TAKE(append(s.run.concurrencies, v.counts<int>(max_threads))), repeats, Paths::none,
       {{tune, "Calls at once to try. Default: from 1 to one for each thread"}}});
  // A plain 50 would be taken for seconds, and hold nothing back.
  add({"max-latency", "TIME", loads | race | compare,
       "A limit on the figure that ranks, such as 50ms; or the p99 for which a server's rate is sought",
       TAKE(s.scenario.max_latency_s = v.within(parse_number(v.text) ? std::nullopt : parse_seconds(v.text),
                                                1e-300, 1e6, "a time with its unit, such as 50ms")),
       0, Paths::none, {{race | compare, "A limit on the figure that ranks, such as 50ms"}}});
  add({"duration", "TIME", loads, "The length of each sustained turn. Default: 3min",
       TAKE(s.scenario.duration_s = v.within(parse_seconds(v.text), 0.1, 86'400, "a time from 0.1s to 24h"))});

  group = "Inputs (generated unless given)";
  add({"shape", "NAME=1x3x224x224", models, "An input's shape", TAKE(s.run.inputs.shapes.push_back(v.text)), repeats});
  add({"input", "NAME=FILE.npy|3,4", models | predict, "One call's tensor; a single number fills it",
       TAKE(s.run.inputs.inputs.push_back(v.text)), repeats, Paths::named_input,
       {{predict, "The values of another input"}}});
  add({"data", "PATH", models,
       "Samples (.npz, .npy, IDX, .pb, photos, a folder of them, a table, a text file), sound, or ONNX test data",
       TAKE(s.run.inputs.data = v.text), 0, Paths::input});
  add({"labels", "PATH", models,
       "Classes or scores (.npy, IDX, a table, class folders), boxes (COCO's JSON, YOLO's folder) or masks",
       TAKE(s.run.inputs.labels = v.text), 0, Paths::input});
  add({"class-names", "FILE", models | predict, "A line for each class, in order. Default: the model's own",
       TAKE(s.run.inputs.class_names = v.text), 0, Paths::input});
  add({"tokenizer", "FILE", models | predict, "The tokenizer for text. Default: the model's tokenizer.json",
       TAKE(s.run.inputs.tokenizer = v.text), 0, Paths::input});
  add({"text-columns", "A[,B]", models | predict, "A table's column of text, or its pair, by heading or number",
       TAKE(append(s.run.inputs.text_columns, v.texts());
            if (s.run.inputs.text_columns.size() > 2) v.refuse("one column, or two for a pair")), repeats});
  add({"seed", "N", races, "The seed of generated inputs and of the order of slices. Default: 0",
       TAKE(s.run.seed = v.whole_number(0))});

  group = "Streams";
  add({"state", "INPUT=OUTPUT", models, "That output is the input's next value, from zeros on; repeatable",
       TAKE(s.run.inputs.stream.states.push_back(v.text)), repeats});
  add({"hop", "N", models, "New samples of sound in each frame. Default: the input's length, less the overlap",
       TAKE(s.run.inputs.stream.hop = static_cast<std::int64_t>(v.whole_number(1, max_frame_samples)))});
  add({"overlap", "N", models, "Earlier samples that each frame begins with. Default: what the hop leaves, or 0",
       TAKE(s.run.inputs.stream.overlap = static_cast<std::int64_t>(v.whole_number(0, max_frame_samples)))});
  add({"sample-rate", "N", models, "Samples a second that the model takes; sound is resampled to it",
       TAKE(s.run.inputs.stream.sample_rate =
            static_cast<int>(v.whole_number(lowest_sound_rate, highest_sound_rate)))});

  group = "Text generation";
  add({"prompt-tokens", "LIST", run, "The lengths of a language model's prompts. Default: 128",
       TAKE(append(s.run.prompt_tokens, v.counts<std::size_t>(max_tokens))), repeats});
  add({"new-tokens", "N", run, "How many tokens it makes after each prompt. Default: 32",
       TAKE(s.run.new_tokens = static_cast<std::size_t>(v.whole_number(2, max_tokens)))});

  group = "Preprocessing (told by the model and its config, unless given)";
  add({"preset", "NAME", photos, join(mapped(presets(), [](const auto& preset) { return preset.first; })),
       TAKE(s.run.inputs.pixels.preset = lower_case(v.text))});
  for (const PixelFlag& flag : pixel_flags()) {
    const bool is_listed = flag.form.size() > 16;
    add({flag.name, is_listed ? "KIND" : flag.form, photos,
         flag.help + (is_listed ? ". One of " + join(split(flag.form, '|')) : ""),
         TAKE(s.run.inputs.pixels.typed[flag.name] = lower_case(v.text) == "gray" ? "grey" : lower_case(v.text))});
  }

  group = "Task (told by the model, unless given)";
  add({"task", "KIND", models | predict, "classifier, detector, segmenter, embedding, ranker, text-generation or other",
       TAKE(s.run.task.kind = v.place_in<TaskKind>(task_names))});
  add({"output", "NAME", models | predict, "The output that holds the answer", TAKE(s.run.task.output = v.text)});
  const std::vector<std::string_view> heads(head_names.begin(), head_names.end() - 1);
  add({"decode", "NAME|FILE.py", models | predict, "A detector's head: " + join({heads.begin(), heads.end()}),
       TAKE(s.run.task.decode = v.text.ends_with(".py") ? v.text : v.one_of(heads)), 0, Paths::script});
  add({"min-score", "RATIO", models | predict, "Boxes must score more. Default: 0.01 for judging, else 0.25",
       TAKE(s.run.task.min_score = v.fraction())});
  add({"nms-iou", "RATIO", models | predict, "A box that overlaps a better one more is dropped. Default: 0.6",
       TAKE(s.run.task.nms_iou = v.fraction())});
  add({"pooling", "KIND", models | predict, "One embedding from each token's: mean, cls or last. Default: the model's, or mean",
       TAKE(s.run.task.pooling = v.one_of({"mean", "cls", "last"}))});
  add({"metric", "FILE", models, "Your own metric: Python with score(outputs, label)",
       TAKE(s.run.task.metric = v.text), 0, Paths::input});

  group = "Lower precision";
  add({"calibration", "PATH", models | predict, "Samples to calibrate int8 on. Default: a part of --data, held out",
       TAKE(s.run.calibration = v.text), 0, Paths::input,
       {{predict, "Samples to calibrate int8 on. Default: some of the photos"}}});
  add({"calibration-samples", "N", models, "How many calibrate. Default: 256, and at most a quarter of --data",
       TAKE(s.run.calibration_samples = static_cast<std::size_t>(v.whole_number(1, max_batch)))});
  add({"max-accuracy-drop", "PERCENT", models | compare,
       "The share of the reference's score on the labels that you will trade; they then decide alone",
       TAKE(s.run.max_accuracy_drop = v.share()), 0, Paths::none,
       {{compare, "Lets answers change if the score on the labels loses no more than this share"}}});
  add({"max-kl", "ERROR", models, "The limit on the mean KL from the reference. Default: 0.05, and 0.1 for a language model",
       TAKE(s.run.task.max_kl = v.within(parse_number(v.text), 1e-300, 1e3, "a positive number, such as 0.02"))});
  add({"min-agreement", "RATIO", models,
       "The least AP, IoU, cosine or order kept against the reference. Default: 0.8, 0.9, 0.99 or 0.95",
       TAKE(s.run.task.min_agreement = v.fraction())});

  group = "Care and limits";
  add({"effort", "LEVEL", races | suite, "About 1, 5 or 20 s a candidate at most. Default: normal",
       TAKE(s.run.effort = v.one_of({"quick", "normal", "thorough"})), 0, Paths::none,
       {{tune, "Of the final race: quick, normal or thorough. Default: normal"}, {suite, "In place of the file's"}}});
  add({"tolerance", "ERROR", races, "The limit on relative error. Default: 1e-4 for fp32; int8 is judged by its task",
       TAKE(s.run.tolerance.relative = v.within(parse_number(v.text), 0, std::nextafter(1.0, 0),
                                                "a number from 0 to below 1, such as 1e-3")),
       0, Paths::none, {{race, "The limit on relative error. Default: by the inputs' type and length"}}});
  add({"abs-tolerance", "ERROR", races, "Judge each value by itself, as numpy.allclose does with this atol",
       TAKE(s.run.tolerance.absolute = v.within(parse_number(v.text), 0, 1e308, "a number from 0, such as 1e-6"))});
  add({"trust-pickle", "", photos | inspect, "Load pickled modules and object arrays, which runs their code",
       TAKE(s.run.trust_pickle = v.truth())});
  add({"no-fallback", "", models, "Try no other route, such as a prepared copy, when a candidate's first fails",
       TAKE(s.run.no_fallback = v.truth())});
  add({"time-limit", "SECONDS", races, "A limit for the whole run. Races are shortened to fit, but every label and frame is still judged",
       TAKE(s.run.time_limit_s = v.seconds()), 0, Paths::none,
       {{tune, "For the whole search. Default: 10min a workload"}}});
  add({"timeout", "SECONDS", races, "A limit for one load or one call. Default: 120", TAKE(s.run.timeout_s = v.seconds())});
  add({"convert-timeout", "SECONDS", races, "A limit for one conversion step. Default: 1800",
       TAKE(s.run.convert_timeout_s = v.seconds())});
  add({"max-memory", "SIZE", run | explain | race,
       "A limit for the whole run; candidates that need more together take turns. Default: 90% of what is free",
       TAKE(s.run.max_memory_bytes = v.bytes())});
  add({"max-memory", "SIZE", tune, "The most that the shipped setting's process may need",
       TAKE(s.shipping.memory_bytes = v.bytes())});
  add({"max-file-size", "SIZE", tune, "The most that its model's files may take",
       TAKE(s.shipping.file_bytes = v.bytes())});
  add({"pick", "N", tune, "Ship this finalist of the tuning in --out instead, without searching again",
       TAKE(s.pick = static_cast<std::size_t>(std::min<std::uint64_t>(v.whole_number(1), max_batch)))});

  group = "Gate (exits with 1 past a limit, and with 3 if it cannot tell)";
  const std::string slower = "How much slower a row may be than ";
  add({"max-slowdown", "PERCENT", run | race | compare, slower + "on the first source, or than the first row",
       TAKE(s.run.gate.slowdown = v.share(1)), 0, Paths::none,
       {{race, slower + "the first"}, {compare, slower + "its baseline"}}});
  add({"max-memory-growth", "PERCENT", run | race | compare, "How much more memory it may need",
       TAKE(s.run.gate.memory_growth = v.share(1))});
  add({"max-peak-memory", "SIZE", run | race | compare, "The most that a row's process may need",
       TAKE(s.run.gate.peak_bytes = v.bytes())});

  group = "Machines";
  const std::string machines = "local, ssh://[USER@]HOST[:PORT][/PATH/TO/bakeoff]";
  add({"on", "LIST", run | tune | suite, machines, TAKE(append(s.on, v.texts())), repeats | local, Paths::none,
       {{suite, machines + ", slurm"},
        {tune, "Race on ssh://[USER@]HOST[:PORT][/PATH/TO/bakeoff]; conversions and the bundle are made here"}}});

  group = "Output (- for stdout, in place of the tables)";
  for (const auto& [kind, help] : std::vector<std::pair<std::string, std::string>>{
           {"json", "The record, with raw samples"}, {"html", "The report, as one page with plots"},
           {"markdown", "For a pull request or a job's page"}, {"csv", "A line for each row"},
           {"trace", "Every slice in time, for Perfetto"}, {"dl-benchmark-csv", "In the 22 columns of dl-benchmark"}})
    add({kind, "FILE", kind == "json" ? races | report : reports, help,
         TAKE(s.outputs[v.flag.substr(2)] = v.text), local, Paths::output});
  add({"table", "FILE", reports, "Models by runtimes and machines, for a paper: FILE.md, FILE.csv or FILE.tex",
       TAKE(if (v.text != "-" && !contains(study_extensions, lower_case(fs::path(v.text).extension().string())))
              v.refuse("a file that ends in .md, .csv or .tex");
            s.outputs["table"] = v.text), local, Paths::output});
  add({"plots", "DIR", reports, "Each plot of the page, as an SVG file",
       TAKE(if (v.text.empty() || v.text == "-") v.refuse("a folder's name"); s.outputs["plots"] = v.text), local, Paths::output});
  add({"out", "DIR", run | tune | suite, "Where the bundle goes: a new or empty folder, or an earlier bundle",
       TAKE(if (v.text.empty()) v.refuse("a folder's name"); s.out = v.text), local, Paths::output,
       {{run, "Write the row to ship there as a bundle; only backends that can be shipped then race"},
        {suite, "For the records and the report. Default: FILE's name and -results"}}});
  add({"keep-samples", "", tune,
       "Store a few of your samples in the bundle to check it by, in place of generated inputs",
       TAKE(s.run.keeps_samples = v.truth())});
  add({"keep-samples", "", run | explain, "Show the samples whose answers changed most, in the page and the record; with --out, store a few",
       TAKE(s.run.keeps_samples = v.truth())});
  add({"verbose", "", reports, "Every table and note, in place of the first screen", TAKE(s.verbose = v.truth()), local});
  add({"quiet", "", races | suite | predict | verify, "No progress on stderr", TAKE(s.quiet = v.truth()), local});
  // clang-format on
#undef TAKE
  for (Setting& setting : table) setting.traits |= contains(generative_names, setting.name) ? generative : 0U;
  return table;
}

}  // namespace

std::vector<Setting> settings_of(Commands command) {
  static const std::vector<Setting> table = all_settings();
  std::vector<Setting> own;
  for (const Setting& setting : table) {
    if ((setting.commands & command) == 0) continue;
    own.push_back(setting);
    for (const auto& [others, help] : setting.other_help)
      own.back().help = (others & command) != 0 ? help : own.back().help;
  }
  return own;
}

}  // namespace bakeoff
