#include "pipeline/evaluate/model_problem.hpp"

#include <cmath>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/workload/states.hpp"
#include "pipeline/catalog/routes.hpp"
#include "pipeline/evaluate/label_trial.hpp"
#include "pipeline/open/memory.hpp"
#include "pipeline/plan/model_plan.hpp"
#include "pipeline/plan/samples.hpp"
#include "tasks/classifier/binding.hpp"
#include "tasks/detector/box_numbering.hpp"

namespace bakeoff {
namespace {

/// The driver makes a call's inputs, and each worker keeps the timed calls' and a working copy.
constexpr std::uint64_t input_copies = timed_calls + 3;

bool leaves_batch_open(const ModelDescription& model, const InputFlags& flags, const Inputs& inputs) {
  return flags.batches.empty() && flags.inputs.empty() && flags.shapes.empty() &&
         inputs.given.front()->expected.empty() && !inputs.given.front()->stream &&
         (inputs.workloads.front().batch_assumed ||
          (model.from_example &&
           std::ranges::any_of(inputs.workloads.front().inputs, &WorkloadInput::batched)));
}

void sweep_rates(const std::vector<double>& rates, Inputs& inputs) {
  const auto workloads = std::exchange(inputs.workloads, {});
  const auto given = std::exchange(inputs.given, {});
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    for (const double rate : rates) {
      inputs.workloads.emplace_back(workloads[index]).rate = rate;
      inputs.given.push_back(given[index]);
    }
  }
}

void require_time_for_calls(const RunSettings& settings, const Plan& plan) {
  double needed_s = 0;
  for (const Candidate& candidate : plan.candidates) {
    if (settings.scenario.rate && candidate.row.status == Status::ok)
      needed_s += least_slices / *candidate.row.rate_in(settings.scenario);
  }
  if (needed_s > settings.time_limit_s)
    throw InputError(
        "at --rate {:g}, {} calls of each candidate take longer than --time-limit; give it at least {:g}",
        *settings.scenario.rate, least_slices, std::ceil(needed_s));
}

void require_heeded(const RunSettings& settings, const Plan& plan) {
  if (settings.tolerance.absolute && !plan.candidates.empty() &&
      std::ranges::all_of(plan.candidates, &Candidate::is_judged_by_task))
    throw InputError(
        "--abs-tolerance does not apply to rows that are judged by their task, as all of these are; "
        "--tolerance sets their limit");
  if (std::ranges::any_of(plan.candidates, &Candidate::is_lowered)) return;
  if (settings.task.max_kl || settings.task.min_agreement)
    throw InputError("{} is for judging a lower precision; add one, as with --precision fp32,int8",
                     settings.task.max_kl ? "--max-kl" : "--min-agreement");
  if (settings.max_accuracy_drop && std::ranges::none_of(plan.candidates, &Candidate::may_be_retrained))
    throw InputError(
        "--max-accuracy-drop is for judging a lower precision or a second model; add one, as with "
        "--precision fp32,int8");
}

}  // namespace

ModelProblem::ModelProblem(OpenedModels opened) : Problem(opened), sources(std::move(opened.sources)) {
  if (sources.front().generates())
    throw InputError(
        "{} generates text, which only `bakeoff run` on this machine takes{}", sources.front().path,
        fs::is_directory(sources.front().artifact.path) ? "; --task other takes one pass over its tokens"
                                                        : "");
  if (settings.task.kind == TaskKind::text_generation || !settings.prompt_tokens.empty() ||
      settings.new_tokens)
    throw InputError(
        "{} is for a language model, as a hub's name, a transformers folder or a .gguf file; {} is not "
        "opened as one",
        settings.new_tokens              ? "--new-tokens"
        : settings.prompt_tokens.empty() ? "--task text-generation"
                                         : "--prompt-tokens",
        sources.front().path);
  const auto makes_int4 = [&](const Manifest& own) {
    return contains(own.precisions, "int4") &&
           !routes_between(sources.front().format, own.routes_for("int4"), engine.catalog.manifests())
                .empty();
  };
  if (contains(settings.precisions, "int4") && std::ranges::none_of(engine.catalog.manifests(), makes_int4))
    throw InputError("--precision int4 is for language models while they generate text");
  const bool names_classes = settings.inputs.class_names && !settings.inputs.labels;
  describe_classes();
  read_samples();
  if (settings.inputs.labels || (settings.task.says_anything() && settings.purpose != Purpose::prediction)) {
    // Settling runs the model, so a wrong call is refused first.
    choose_specs();
    settle_task();
  }
  if (settings.wants_int8()) calibrations = plan_calibration(opener(), sources.front(), settings, inputs);
  for (std::size_t workload = 0; workload < calibrations.size() && !inputs.given.front()->states().empty();
       ++workload)
    calibrations[workload].samples = std::make_shared<const Given>(
        ModelTrial(*this, workload).with_states(*calibrations[workload].samples));
  if (!settings.inputs.pixels.any().empty() && settings.purpose != Purpose::bundle &&
      std::ranges::none_of(all_given(), &Given::has_pixels))
    throw InputError("{} is for photos; give --data a folder of them, or an array of their bytes",
                     settings.inputs.pixels.any());
  const bool judges_source =
      !sources.front().description.has_integer_weights() &&
      std::ranges::any_of(sources, &ModelDescription::has_integer_weights, &Source::description);
  if (settings.purpose == Purpose::bundle) require_known_preprocessing("a bundle");
  if (settings.wants_int8() || judges_source) require_known_preprocessing("a verdict on int8");
  if (settings.purpose == Purpose::prediction) {
    require_known_preprocessing("a prediction");
    require_every_input("a prediction");
  }
  for (const fs::path& file : opened_files()) files.add(file);
  if (settings.purpose == Purpose::bundle && !settings.is_sent) plan_bundles(names_classes);
  write_head();
  choose_specs();
}

void ModelProblem::describe_classes() {
  const bool shows_classes = settings.purpose != Purpose::race;
  try {
    take_config_classes(sources.front());
  } catch (const InputError&) {
    // Other runs do without the classes' names.
    if ((shows_classes || settings.inputs.labels) && !settings.inputs.class_names) throw;
  }
  if (shows_classes && !settings.inputs.labels && settings.inputs.class_names)
    sources.front().description.class_names =
        read_class_names(*std::exchange(settings.inputs.class_names, {}));
  sources.front().description.pooling = read_hub_pooling(sources.front().folder, sources.front().configs);
  input_specs = sources.front().description.inputs;
}

void ModelProblem::read_samples() {
  InputFlags flags = settings.inputs;
  // A bundle has a use for the tokenizer even without texts.
  if (settings.purpose == Purpose::bundle && !flags.data && !flags.labels) flags.tokenizer.reset();
  inputs = read_inputs(opener(), sources.front(), flags);
  if (settings.scenario.picks_batch &&
      leaves_batch_open(sources.front().description, settings.inputs, inputs)) {
    flags.batches = {inputs.workloads.front().batch};
    for (const std::int64_t batch : {4, 16, 64}) {
      if (batch > flags.batches.front()) flags.batches.push_back(batch);
    }
    inputs = read_inputs(opener(), sources.front(), flags);
  }
  if (!settings.swept_rates.empty()) sweep_rates(settings.swept_rates, inputs);
  const auto& stream = inputs.given.front()->stream;
  if (stream && !settings.pipelines.empty() && settings.pipelines.front() != "none")
    throw InputError("a stream's frames are timed on the model alone, so --pipeline does not apply");
  if (stream && stream->framing)
    rules.method.scenario.frame_s = settings.scenario.frame_s = stream->framing->hop_s();
  inputs.pipelines = choose_pipelines(engine, settings.pipelines, inputs.photos && !stream);
  for (const Workload& workload : inputs.workloads)
    require_memory(sources.front().description, workload, input_copies, engine.supervisor.memory_limit);
}

void ModelProblem::settle_task() {
  const auto& labels = inputs.given.front()->labels;
  const std::optional<LabelKind> kind =
      labels && settings.task.metric.empty() ? std::optional(labels->kind) : std::nullopt;
  if (labels || !settings.task.metric.empty()) {
    require_every_input("an accuracy");
    // Only classes can tell by trial how the pixels are normalised.
    if (const auto& guess = inputs.given.front()->guess;
        guess && (!guess->samples_under || kind != LabelKind::classes))
      require_known_preprocessing("an accuracy");
  }
  if (std::ranges::none_of(inputs.workloads, &std::string::empty, &Workload::unsupported))
    throw InputError("cannot {}: {}", labels ? "score the labels" : "try the task",
                     inputs.workloads.front().unsupported);
  if (settings.binding) return bind_labels();
  try {
    ModelTrial trial(*this);
    const Settled settled = kind == LabelKind::classes
                                ? try_labels(trial)
                                : Settled{kind == LabelKind::boxes ? trial.number_boxes() : Binding{}};
    settings.binding = settled.binding;
    settings.inputs.pixels.tried = settled.preset;
    if (settled.preset) read_samples();
    bind_labels();
    trial.try_task();
  } catch (const Fault& fault) {
    if (settings.task.has_decoder_script())
      throw InputError("cannot use {}: {} (log: {})", settings.task.decode, fault.reason, fault.log);
    throw Error("{} fails on the samples: {} (log: {})", sources.front().path, fault.reason, fault.log);
  }
}

void ModelProblem::bind_labels() {
  std::map<std::shared_ptr<const Given>, std::shared_ptr<const Given>> done;
  for (auto& given : inputs.given) {
    auto& own = done[given];
    if (!own && given->labels && settings.task.metric.empty()) {
      Given copy = *given;
      if (copy.labels->kind == LabelKind::classes)
        copy.labels = bound(std::move(*copy.labels), *settings.binding);
      if (copy.labels->kind == LabelKind::boxes)
        copy.labels = bound_boxes(std::move(*copy.labels), *settings.binding);
      own = std::make_shared<const Given>(std::move(copy));
    }
    if (own) given = own;
  }
}

void ModelProblem::require_known_preprocessing(const std::string& purpose) const {
  for (const Given* given : all_given()) {
    if (given->guess) throw InputError("{} cannot rest on a guess: {}", purpose, given->guess->question);
  }
}

void ModelProblem::require_every_input(const std::string& purpose) const {
  const auto& given = inputs.given.front()->inputs;
  const auto lacking = std::ranges::find_if_not(given, &GivenInput::has_values);
  if (lacking == given.end()) return;
  const std::string& name =
      sources.front().description.inputs[static_cast<std::size_t>(lacking - given.begin())].name;
  throw InputError(
      "{} cannot rest on generated values, and input \"{}\" has no others; give them in the data, or as with "
      "--input {}=0",
      purpose, name, shell_word(name));
}

std::vector<const Given*> ModelProblem::all_given() const {
  auto all = mapped(inputs.given, [](const auto& given) { return given.get(); });
  for (const Calibration& calibration : calibrations) all.push_back(calibration.samples.get());
  return all;
}

std::set<fs::path> ModelProblem::opened_files() const {
  std::set<fs::path> opened;
  for (const Given* given : all_given()) {
    opened.insert(given->opened.begin(), given->opened.end());
    if (given->labels) opened.insert(given->labels->opened.begin(), given->labels->opened.end());
  }
  opened.insert(sources.front().configs.begin(), sources.front().configs.end());
  return opened;
}

std::vector<std::string> ModelProblem::notes_on_samples() const {
  std::vector<std::string> notes;
  for (const Given* given : all_given()) append(notes, given->notes);
  for (const Calibration& calibration : calibrations) notes.push_back(calibration.skipped);
  return notes;
}

void ModelProblem::plan_bundles(bool names_classes) {
  if (const TensorSpec* spec = first_beyond_numpy(sources.front().description))
    throw InputError("a bundle holds tensors of NumPy's types, and \"{}\" of {} is {}", spec->name,
                     sources.front().path, spec->kind);
  // This runs the model, so a wrong call is refused first.
  choose_specs();
  deployments = plan_deployments(*this, inputs.workloads);
  for (const Deployment& deployment : deployments) {
    for (const std::string& note : deployment.notes) add_once(head.notes, note);
    for (const std::string& note : deployment.cautions) head.add_caution(note);
    if (names_classes && !deployment.gap.empty())
      throw InputError("--class-names is for a bundle's predict.py, and it would have none, because {}",
                       deployment.gap);
    if (names_classes && deployment.task && deployment.task->class_names.empty())
      throw InputError("--class-names has {} lines, and the model has no output of as many classes",
                       sources.front().description.class_names.size());
  }
}

void ModelProblem::write_head() {
  head.wall_s["open"] = watch.seconds();
  head.photos = inputs.photos;
  for (const Source& source : sources) {
    head.sources.push_back({source.path, source.format, source.artifact.key});
    for (const auto& note : source.notes) head.add_caution(note);
    head.add_caution(pairing_note(source, sources.front()));
    if (source.description.writes_inputs)
      add_once(head.notes,
               source.path + " changes its inputs in place, so they are restored before each call.");
    if (const std::uint64_t count = source.description.inventory.subnormal_weights; count > 0) {
      add_once(head.notes, fmt::format("{} has at least {}, which some CPUs multiply far more slowly and "
                                       "some runtimes take for zero. The ranking may differ on another CPU.",
                                       source.path, count_of(count, "subnormal weight")));
    }
  }
  for (const Workload& workload : inputs.workloads) {
    head.workloads.push_back({workload.batch, workload.dimensions, feed(head.workloads.size()).origin()});
    head.workloads.back().rate = workload.rate;
    head.workloads.back().ranks_total =
        inputs.pipelines.size() > 1 || (!deployments.empty() && !inputs.pipelines.front().name.empty());
  }
  for (const auto& given : inputs.given) {
    for (const auto& note : given->notes) head.add_caution(note);
  }
  if (const std::string flags =
          inputs.given.front()->stream ? "" : suggested_state_flags(sources.front().description);
      !flags.empty())
    head.add_caution(
        "The model seems to have state, and each call was judged by itself. To judge a whole stream, give: " +
        flags);
  if (settings.binding) head.add_caution(binding_note(*settings.binding, sources.front().description));
  if (settings.tolerance.absolute) {
    head.notes.push_back(
        fmt::format("In rows that are not judged by their task, each value was judged by itself, and may be "
                    "off by {} beyond the relative limit.",
                    format_error(*settings.tolerance.absolute)));
  }
  if (sources.front().description.is_quantised) {
    head.notes.emplace_back(
        "The source is already quantised and runs as it is, so answers may differ by a few of its "
        "quantisation steps.");
  }
}

void ModelProblem::choose_specs() {
  const Backend* own = sources.front().reference.backend;
  const bool takes_own =
      settings.purpose == Purpose::prediction && named.empty() && own != nullptr && own->missing.empty();
  rules.notes.clear();
  specs = expand_specs(engine.catalog, settings, takes_own ? std::vector{BackendChoice{own}} : named, sources,
                       inputs, rules.notes);
  const Plan asked = plan_models(engine, settings, sources, inputs, specs);
  require_heeded(settings, asked);
  require_time_for_calls(settings, asked);
  if (inputs.workloads.front().batch_assumed)
    rules.notes.emplace_back(
        "The model leaves the batch size open, so it is 1; --batch 1,8,64 races others.");
}

/// int8 gets the calibration samples. Any other step that runs the model needs only a call.
Plan ModelProblem::plan(const std::vector<CandidateSpec>& wanted) const {
  Plan plan = plan_models(engine, settings, sources, inputs, wanted);
  WrittenSamples single_calls;
  for (auto spec = wanted.begin(); Candidate & candidate : plan.candidates) {
    const std::size_t source = spec++->source, workload = candidate.row.workload;
    if (!deployments.empty())
      start_from_samples(deployments[workload], inputs.workloads[workload], candidate);
    const auto takes_samples = [&](const Route& route) {
      return std::ranges::any_of(
          route, [&](const std::string& step) { return engine.catalog.step(step).takes_samples; });
    };
    if (candidate.row.status != Status::ok ||
        std::ranges::none_of(candidate.conversion.routes, takes_samples))
      continue;
    const bool calibrates = candidate.load.precision == "int8";
    const auto given = calibrates ? calibrations[workload].samples : nullptr;
    const bool suits_any_batch =
        calibrates &&
        std::ranges::all_of(inputs.workloads[workload].inputs,
                            [](const WorkloadInput& input) { return input.batch_axis == 0; }) &&
        std::ranges::all_of(given->inputs, [](const GivenInput& input) { return input.samples.has_value(); });
    Artifact& samples =
        (calibrates ? *written_ : single_calls)[{source, given, suits_any_batch ? 0 : workload}];
    if (samples.key.empty()) {
      samples = calibrates ? write_samples(engine, feed(workload, *given), candidate)
                           : write_samples(engine, feed(workload), candidate, {0});
    }
    candidate.conversion.needs.samples = samples;
    if (calibrates) candidate.calibration_doubt = calibrations[workload].doubt;
  }
  return plan;
}

CheckPlan ModelProblem::plan_checks(const Feed& feed, const std::vector<Candidate*>& candidates) const {
  const std::size_t workload = candidates.front()->row.workload;
  CheckPlan checks = plan_model_checks(sources.front(), inputs.workloads[workload], feed, settings, opener());
  if (searched || &feed.given() != inputs.given[workload].get()) {
    checks.task->limits.data_for = [this](std::size_t judged) {
      return samples_needed(settings, judged + searched.value_or(0));
    };
  }
  // The verdict on other samples has the last word, so in a search the figures decide as they are.
  checks.scores = scores;
  if (scores) checks.task->limits.enough_samples = 1;
  if (std::ranges::any_of(candidates, &Candidate::starts_from_text)) checks.rotate_widely();
  return checks;
}

void ModelProblem::check_further(Candidate& candidate) const {
  Row& row = candidate.row;
  if (deployments.empty() || !candidate.is_open || !row.agrees()) return;
  engine.progress.begin("checking answers at other sizes");
  const std::string failure =
      failure_at_other_sizes(engine, candidate, deployments[row.workload].sizes, settings.timeout_s);
  if (failure.empty()) return;
  if (!inputs.workloads[row.workload].needs_open && !candidate.is_loaded_open) {
    candidate.is_open = false;
    row.add_caution("is loaded only for the tuned shapes, since " + failure);
    return;
  }
  row.agreement->verdict = Verdict::fail;
  row.agreement->reason = failure + "; its option shapes=exact gives a bundle for the tuned sizes alone";
  Fault{Status::mismatch, "sizes", row.agreement->reason}.mark(row);
}

}  // namespace bakeoff
