#include "engine/job.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "core/version.hpp"
#include "data/photo_files.hpp"
#include "data/split.hpp"
#include "engine/reference.hpp"
#include "engine/samples.hpp"

namespace bakeoff {
namespace {

/// The driver makes a call's inputs, and each worker keeps the timed calls' and a working copy.
constexpr std::uint64_t input_copies = timed_calls + 3;

RunSettings with_defaults(RunSettings settings, const Machine& machine) {
  if (settings.precisions.empty()) settings.precisions = {"fp32"};
  if (settings.threads.empty()) settings.threads = {machine.usable_cpus};
  if (settings.concurrencies.empty())
    settings.concurrencies = {settings.scenario.is_concurrent() ? std::ranges::min(settings.threads) : 1};
  if (settings.scenario.pattern != Pattern::back_to_back) {
    if (!settings.pipelines.empty() && settings.pipelines != std::vector<std::string>{"none"})
      throw InputError("--scenario {} times the model alone; --pipeline is for calls back to back",
                       name_of(settings.scenario.pattern));
    settings.pipelines = {"none"};
  }
  return settings;
}

bool wants_int8(const RunSettings& settings) { return std::ranges::count(settings.precisions, "int8") > 0; }

bool leaves_batch_open(const ModelDescription& model, const InputFlags& flags, const Inputs& inputs) {
  return flags.batches.empty() && flags.inputs.empty() && flags.shapes.empty() &&
         inputs.given.front()->expected.empty() &&
         (inputs.workloads.front().batch_assumed ||
          (model.from_example &&
           std::ranges::any_of(inputs.workloads.front().inputs, &WorkloadInput::batched)));
}

void require_heeded(const RunSettings& settings, const Plan& plan) {
  if (settings.tolerance.absolute && !plan.candidates.empty() &&
      std::ranges::all_of(plan.candidates, &Candidate::is_judged_by_task))
    throw InputError(
        "--abs-tolerance does not apply to rows that are judged by their task, as all of these are; "
        "--tolerance sets their limit");
  if (std::ranges::any_of(plan.candidates, &Candidate::is_lowered)) return;
  if (settings.max_accuracy_drop || settings.task) {
    throw InputError(
        "{} is for judging a lower precision than the first source's; add one, as with --precision fp32,int8",
        settings.task ? "--task" : "--max-accuracy-drop");
  }
}

}  // namespace

Method method_for(const std::string& effort, std::uint64_t seed, const Scenario& scenario) {
  // A sustained turn is taken once.
  const int first_verdict =
      scenario.pattern == Pattern::sustained ? 1 : effort_named(effort).value().first_verdict_generation;
  return {effort, seed, {.first_verdict_generation = first_verdict}, scenario};
}

Job::Job(Context& its_context, const Catalog& its_catalog, RunSettings its_settings, Source source,
         Inputs its_inputs)
    : context(its_context),
      catalog(its_catalog),
      asked(std::move(its_settings)),
      settings(with_defaults(asked, context.machine)),
      deadline(context.supervisor, settings.time_limit_s),
      named(check_choices(catalog, settings)),
      sources{std::move(source)},
      inputs(std::move(its_inputs)) {
  sources.front().wiring = wire(sources.front(), sources.front());
  write_head();
}

Job::Job(Context& its_context, const Catalog& its_catalog, RunSettings its_settings,
         std::vector<Source> opened)
    : context(its_context),
      catalog(its_catalog),
      asked(std::move(its_settings)),
      settings(with_defaults(asked, context.machine)),

      deadline(context.supervisor, settings.time_limit_s),
      named(check_choices(catalog, settings)),
      sources(std::move(opened)) {
  if ((settings.calibration || settings.calibration_samples) && !wants_int8(settings))
    throw InputError("--calibration{} is for int8; add --precision int8",
                     settings.calibration ? "" : "-samples");
  if (settings.max_accuracy_drop && !settings.inputs.labels)
    throw InputError("--max-accuracy-drop needs --labels; without them, --tolerance sets the limit");
  choose_pipelines(context, settings.pipelines, true);  // A wrong name is found before any slow work.
  if (sources.empty()) std::ranges::for_each(settings.sources, require_source);
  if (settings.calibration) require_source(*settings.calibration);
  for (std::size_t index = 0; index < settings.sources.size(); ++index) {
    if (index == sources.size()) sources.push_back(open_source(opener(), settings.sources[index]));
    sources[index].wiring = wire(sources[index], sources.front());
  }
  inputs = read_inputs(opener(), sources.front(), settings.inputs);
  if (settings.scenario.picks_batch &&
      leaves_batch_open(sources.front().description, settings.inputs, inputs)) {
    InputFlags flags = settings.inputs;
    flags.batches = {inputs.workloads.front().batch};
    for (const std::int64_t batch : {4, 16, 64}) {
      if (batch > flags.batches.front()) flags.batches.push_back(batch);
    }
    inputs = read_inputs(opener(), sources.front(), flags);
  }
  inputs.pipelines = choose_pipelines(context, settings.pipelines, inputs.photos.has_value());
  if (!settings.inputs.pixels.any().empty() && !inputs.photos &&
      !(settings.calibration && holds_photos(*settings.calibration)))
    throw InputError("{} is for photos; give --data a folder of them", settings.inputs.pixels.any());
  const std::uint64_t memory = context.probe.available_bytes().value_or(UINT64_MAX);
  for (const Workload& workload : inputs.workloads) {
    if (workload.input_bytes() > memory / input_copies) {
      throw InputError("at batch {} one call's inputs take {}; {} copies are needed and {} is free",
                       workload.batch, format_bytes(workload.input_bytes()), input_copies,
                       format_bytes(memory));
    }
  }
  if (wants_int8(settings)) calibrations_ = plan_calibration(opener(), sources.front(), settings, inputs);
  write_head();
}

Opener Job::opener() {
  return {context, catalog, std::min(settings.convert_timeout_s, deadline.remaining_s()),
          settings.trust_pickle, named};
}

void Job::write_head() {
  head.version = version;
  head.build = build_kind;
  head.created = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
  head.command = settings.command;
  head.machine = context.machine;
  head.method = method_for(settings.effort, settings.seed, settings.scenario);
  // The race is then about the gate's own question.
  head.method.max_slowdown = settings.max_slowdown;
  head.method.judging.margin = settings.max_slowdown.value_or(head.method.judging.margin);
  head.wall_s["open"] = watch.seconds();
  head.photos = inputs.photos;
  for (const Source& source : sources) {
    head.sources.push_back({source.path, source.format, source.artifact.key});
    for (const auto& note : source.notes) add_once(head.notes, note);
    if (const auto note = pairing_note(source, sources.front()); !note.empty()) add_once(head.notes, note);
    if (const std::uint64_t count = source.description.inventory.subnormal_weights; count > 0) {
      add_once(head.notes, fmt::format("{} has at least {}, which some CPUs multiply far more slowly and "
                                       "some runtimes take for zero. The ranking may differ on another CPU.",
                                       source.path, count_of(count, "subnormal weight")));
    }
  }
  for (const Workload& workload : inputs.workloads) {
    head.workloads.push_back({workload.batch, workload.dimensions, feed(head.workloads.size()).origin()});
    head.workloads.back().ranks_total = inputs.pipelines.size() > 1;
  }
  for (const auto& given : inputs.given) {
    for (const auto& note : given->notes) add_once(head.notes, note);
  }
  if (settings.tolerance.absolute) {
    head.notes.push_back(
        fmt::format("In rows that are not judged by their task, each value was judged by itself, and may be "
                    "off by {} beyond the relative limit.",
                    format_error(*settings.tolerance.absolute)));
  }
  if (sources.front().description.is_quantised && !sources.front().is_ready) {
    head.notes.emplace_back(
        "The source is already quantised and runs as it is, so answers may differ by a few of its "
        "quantisation steps.");
  }
}

Plan Job::plan() {
  std::vector<std::string> notes;
  Plan plan = this->plan(expand_entries(catalog, settings, named, sources, inputs, notes));
  plan.notes = std::move(notes);
  require_heeded(settings, plan);
  if (inputs.workloads.front().batch_assumed)
    plan.notes.emplace_back("The model leaves the batch size open, so it is 1; --batch 1,8,64 races others.");
  return plan;
}

Plan Job::plan(const std::vector<Entry>& entries) {
  Plan plan = plan_rows(catalog, settings, entries, sources, inputs, context.machine.usable_cpus);
  hand_out_samples(plan);
  return plan;
}

/// int8 gets the calibration samples. Any other step that runs the model needs only a call.
void Job::hand_out_samples(Plan& plan) {
  std::map<std::tuple<const Source*, const Given*, std::size_t>, Artifact> written;
  for (std::size_t row = 0; row < plan.rows.size(); ++row) {
    Candidate& candidate = plan.candidates[row];
    candidate.order.needs.options["instruction-sets"] = join(context.machine.instruction_sets, " ");
    candidate.order.needs.options["hardware"] =
        candidate.load.device == "cpu" ? "" : context.devices.identity();
    const auto takes_samples = [&](const Route& route) {
      return std::ranges::any_of(route,
                                 [&](const std::string& step) { return catalog.step(step).takes_samples; });
    };
    if (candidate.fault || std::ranges::none_of(candidate.order.routes, takes_samples)) continue;
    const std::size_t workload = plan.rows[row].workload;
    const bool calibrates = candidate.load.precision == "int8";
    const Given* given = calibrates ? calibrations_[workload].samples.get() : nullptr;
    const bool suits_any_batch =
        calibrates &&
        std::ranges::all_of(given->inputs, [](const GivenInput& input) { return input.samples.has_value(); });
    Artifact& samples = written[{candidate.source, given, suits_any_batch ? 0 : workload}];
    if (samples.key.empty()) {
      samples = calibrates ? write_samples(context, feed(workload, *given), candidate)
                           : write_samples(context, feed(workload), candidate, {0});
    }
    candidate.order.needs.samples = samples;
    if (calibrates) candidate.calibration_doubt = calibrations_[workload].doubt;
  }
}

void Job::hold_out(Plan& converted) {
  if (has_held_out_ || calibrations_.empty()) return;
  has_held_out_ = relay.is_received ? relay.has_held_out
                                    : std::ranges::any_of(converted.candidates, &Candidate::is_calibrated);
  for (std::size_t workload = 0; has_held_out_ && workload < calibrations_.size(); ++workload) {
    const Calibration& calibration = calibrations_[workload];
    if (calibration.rest) inputs.given[workload] = calibration.rest;
    if (!calibration.note.empty()) add_once(head.notes, calibration.note);
    head.workloads[workload].held_out = calibration.rest ? sample_count(*calibration.samples) : 0;
  }
  if (!has_held_out_ && (settings.calibration || settings.calibration_samples))
    add_once(head.notes, "No row was calibrated, so the calibration samples were not used.");
  // For a fallback route that calibrates where the first did not.
  for (std::size_t row = 0; !has_held_out_ && row < converted.rows.size(); ++row) {
    Doubt& doubt = converted.candidates[row].calibration_doubt;
    if (calibrations_[converted.rows[row].workload].rest && doubt.reason.empty())
      doubt.reason = "it was judged on samples that it was calibrated on; give others with --calibration";
  }
}

}  // namespace bakeoff
