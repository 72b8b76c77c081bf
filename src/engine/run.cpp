#include "engine/run.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "core/version.hpp"
#include "engine/exit_code.hpp"
#include "engine/prepare.hpp"
#include "engine/race.hpp"
#include "engine/rules.hpp"
#include "record/conclude.hpp"

namespace bakeoff {
namespace {

/// The driver makes a call's inputs, and each worker keeps the timed calls' and a working copy.
constexpr std::uint64_t input_copies = timed_calls + 3;

RunSettings with_defaults(RunSettings settings, const Machine& machine) {
  if (settings.precisions.empty()) settings.precisions = {"fp32"};
  if (settings.devices.empty()) settings.devices = {"cpu"};
  if (settings.threads.empty()) settings.threads = {machine.usable_cpus};
  return settings;
}

class Run {
 public:
  Run(Context& context, const Catalog& catalog, RunSettings settings)
      : context_(context),
        catalog_(catalog),
        settings_(with_defaults(std::move(settings), context.machine)),
        effort_(effort_named(settings_.effort).value()),
        deadline_(context.supervisor, settings_.time_limit_s) {}

  Record execute() {
    const Stopwatch watch;
    open();
    record_.wall_s["open"] = watch.seconds();
    std::optional<Counters> before;
    int signal = 0;
    try {
      preparer().prepare(plan_);
      record_.wall_s["convert"] = watch.seconds() - record_.wall_s["open"];
      before = context_.probe.counters();
      Oracle oracle(launcher(), preparer());
      for (std::size_t workload = 0; workload < workloads_.size(); ++workload) race(workload, oracle);
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
    }
    if (before) record_.conditions = conditions_between(*before, context_.probe.counters());
    close_rows();
    conclude(record_);
    record_.interrupted = signal != 0;
    std::vector<std::string> names;
    for (const BackendChoice& choice : named_) {
      if (choice.backend != nullptr) names.push_back(format_choice(choice));
    }
    record_.exit_code = signal != 0 ? 128 + signal : exit_code(record_, settings_.devices, names);
    record_.wall_s["total"] = watch.seconds();
    return std::move(record_);
  }

 private:
  Launcher launcher() { return {context_, settings_.timeout_s}; }
  Preparer preparer() { return {context_, catalog_, settings_.convert_timeout_s, deadline_}; }
  Opener opener() {
    return {context_, catalog_, std::min(settings_.convert_timeout_s, deadline_.remaining_s()),
            settings_.trust_pickle, named_};
  }
  const ModelDescription& model() const { return sources_.front().description; }

  void open() {
    named_ = check_choices(catalog_, settings_);
    std::ranges::for_each(settings_.sources, require_source);
    for (const auto& path : settings_.sources) {
      Source& source = sources_.emplace_back(open_source(opener(), path));
      source.wiring = wire(source, sources_.front());
      record_.sources.push_back({path, source.format, source.artifact.key});
      for (const auto& note : source.notes) add_once(record_.notes, note);
    }
    inputs_ = read_inputs(opener(), sources_.front(), settings_.inputs);
    const std::uint64_t memory = context_.probe.available_bytes().value_or(UINT64_MAX);
    for (const Workload& workload : workloads_) {
      if (workload.input_bytes() > memory / input_copies) {
        throw InputError("at batch {} one call's inputs take {}; {} copies are needed and {} is free",
                         workload.batch, format_bytes(workload.input_bytes()), input_copies,
                         format_bytes(memory));
      }
      record_.workloads.push_back(
          {workload.batch, workload.dimensions, feed_for(record_.workloads.size()).origin()});
    }
    plan_ = plan_rows(catalog_, settings_, named_, sources_, inputs_);

    record_.version = version;
    record_.build = build_kind;
    record_.created = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
    record_.command = settings_.command;
    record_.machine = context_.machine;
    record_.method = {
        settings_.effort, settings_.seed, {.first_verdict_generation = effort_.first_verdict_generation}};
    for (const auto& given : inputs_.given) {
      for (const auto& note : given->notes) add_once(record_.notes, note);
    }
    if (settings_.tolerance.absolute)
      record_.notes.push_back(
          fmt::format("Each value was judged by itself, and may be off by {} beyond the relative limit.",
                      format_error(*settings_.tolerance.absolute)));
    if (model().is_quantised)
      record_.notes.emplace_back(
          "The source is already quantised and runs as it is, so answers may differ by a few of its "
          "quantisation steps.");
    record_.notes.insert(record_.notes.end(), plan_.notes.begin(), plan_.notes.end());
    if (workloads_.front().batch_assumed)
      record_.notes.emplace_back(
          "The model leaves the batch size open, so it is 1; --batch 1,8,64 races others.");
  }

  Feed feed_for(std::size_t workload) const {
    return {model(), *inputs_.given[workload], workloads_[workload], settings_.seed};
  }

  std::optional<Reference> find_reference(std::size_t workload, const Course& course, Oracle& oracle) {
    if (const auto& expected = inputs_.given[workload]->expected; !expected.empty())
      return Reference{"your expected outputs", expected, {.excuses_ties = false}};
    auto& candidate = plan_.references[workload];
    std::string why = "no backend is the reference for " + sources_.front().format;
    try {
      if (candidate)
        return oracle.consult(*candidate, course.feed, course.fresh_check, course.effort.check_cap_s / 3);
    } catch (const Fault& fault) {
      why = fmt::format("{}: {}", candidate->backend->manifest.name, one_line(fault.reason, 200));
    }
    add_once(
        record_.notes,
        fmt::format("The usual reference gave no answers ({}), so the first row that ran stands in for it.",
                    why));
    return std::nullopt;
  }

  void race(std::size_t workload, Oracle& oracle) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < plan_.rows.size(); ++row) {
      if (plan_.rows[row].workload != workload) continue;
      auto& fault = plan_.candidates[row].fault;
      if (!fault && deadline_.remaining_s() <= 0)
        fault = Fault{Status::timeout, "start", "not reached within --time-limit"};
      if (!fault) rows.push_back(row);
    }
    if (rows.empty()) return;
    context_.progress.begin(fmt::format(
        "racing {} at batch {}{}", count_of(rows.size(), "candidate"), workloads_[workload].batch,
        workloads_.size() > 1 ? fmt::format(" ({} of {})", workload + 1, workloads_.size()) : ""));
    const auto share_s = [&] {
      return deadline_.remaining_s() / static_cast<double>(workloads_.size() - workload);
    };
    Effort effort = effort_;
    effort.check_cap_s = std::min(effort.check_cap_s, share_s() / 8 / static_cast<double>(rows.size()));
    effort.warm_up_cap_s = std::min(effort.warm_up_cap_s, share_s() / 8 / static_cast<double>(rows.size()));

    const Feed feed = feed_for(workload);
    Course course{launcher(), preparer(), feed, effort,
                  answer_check_for(model(), workloads_[workload], settings_.tolerance)};
    if (inputs_.given[workload]->expected.empty())
      course.batched_outputs = batched_outputs(model(), workloads_[workload]);
    if (const auto& skipped = sources_.front().uncompared; !skipped.empty())
      course.uncompared = "not every output was compared: " + join(skipped);
    const Stopwatch watch;
    course.reference = find_reference(workload, course, oracle);
    record_.wall_s["reference"] += watch.seconds();
    // Labels that do not fit the model are the caller's mistake, and no row's fault.
    if (workload == 0 && feed.labels() && course.reference)
      Scorecard(*feed.labels()).add(course.reference->answers.front(), workloads_[workload].batch);

    const std::uint64_t memory =
        settings_.max_memory_bytes.value_or(context_.probe.available_bytes().value_or(UINT64_MAX) / 10 * 9);
    Race race(course, {share_s(), deadline_.remaining_s(), memory}, record_, workload);
    for (const std::size_t row : rows) race.enter(plan_.candidates[row], plan_.rows[row]);
    race.run();
    const auto is_refused = [&](std::size_t row) {
      return plan_.rows[row].status == Status::failed || plan_.rows[row].status == Status::unsupported;
    };
    if (workloads_[workload].batch > 1 &&
        std::ranges::any_of(workloads_[workload].inputs, &WorkloadInput::batched) &&
        std::ranges::all_of(rows, is_refused)) {
      add_once(record_.notes,
               "Where every runtime fails at a batch size above 1, the model may have a batch size baked in, "
               "although it declares an open one.");
    }
  }

  void close_rows() {
    for (std::size_t index = 0; index < plan_.rows.size(); ++index) {
      Row& row = plan_.rows[index];
      const Candidate& candidate = plan_.candidates[index];
      if (candidate.fault) candidate.fault->mark(row);
      if (row.status == Status::ok && row.slices.empty())
        Fault{Status::failed, "interrupted", "the run ended before it was timed"}.mark(row);
      const std::string runtime =
          row.backend + (candidate.backend->python_was_named ? ":python=" + row.options.at("python") : "");
      if (row.facts.contains("version")) record_.runtimes[runtime] = row.facts["version"];
      if (candidate.backend->package) record_.runtimes[runtime] = candidate.backend->package->version;
    }
    record_.results = std::move(plan_.rows);
  }

  Context& context_;
  const Catalog& catalog_;
  RunSettings settings_;
  Effort effort_;
  Deadline deadline_;
  std::vector<BackendChoice> named_;
  std::vector<Source> sources_;
  Inputs inputs_;
  const std::vector<Workload>& workloads_ = inputs_.workloads;
  Plan plan_;
  Record record_;
};

}  // namespace

Record run(Context& context, const Catalog& catalog, RunSettings settings) {
  return Run(context, catalog, std::move(settings)).execute();
}

}  // namespace bakeoff
