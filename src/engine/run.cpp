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

/// A model that takes half-precision inputs cannot be held to more, whatever the type of its outputs.
double least_tolerance(const Workload& workload) {
  double tolerance = 0;
  bool has_double = false;
  for (const auto& input : workload.inputs) {
    tolerance = std::max(tolerance, default_tolerance(input.dtype));
    has_double = has_double || input.dtype == DType::float64;
  }
  return has_double ? tolerance : std::max(tolerance, default_tolerance(DType::float32));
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
      prepare(context_, catalog_, plan_, settings_.convert_timeout_s, deadline_.remaining_s());
      record_.wall_s["convert"] = watch.seconds() - record_.wall_s["open"];
      before = context_.probe.counters();
      Oracle oracle(launcher());
      for (std::size_t workload = 0; workload < workloads_.size(); ++workload) race(workload, oracle);
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
    }
    if (before) record_.conditions = conditions_between(*before, context_.probe.counters());
    close_rows();
    conclude(record_);
    record_.interrupted = signal != 0;
    record_.exit_code = signal != 0 ? 128 + signal : exit_code(record_, settings_);
    record_.wall_s["total"] = watch.seconds();
    return std::move(record_);
  }

 private:
  Launcher launcher() { return {context_, catalog_.python(), settings_.timeout_s}; }
  const ModelDescription& model() const { return sources_.front().description; }

  void open() {
    check_choices(catalog_, settings_);
    std::ranges::for_each(settings_.sources, require_source);
    for (const auto& path : settings_.sources) {
      Source& source = sources_.emplace_back(open_source(
          context_, catalog_, path, std::min(settings_.convert_timeout_s, deadline_.remaining_s())));
      source.wiring = wire(source, sources_.front());
      record_.sources.push_back({path, source.format, source.artifact.key});
    }
    given_ = read_given(model(), settings_.inputs);
    workloads_ = plan_workloads(model(), given_);
    const std::uint64_t memory = context_.probe.available_bytes().value_or(UINT64_MAX);
    for (const Workload& workload : workloads_) {
      if (workload.input_bytes() > memory / input_copies) {
        throw InputError("at batch {} one call's inputs take {}; {} copies are needed and {} is free",
                         workload.batch, format_bytes(workload.input_bytes()), input_copies,
                         format_bytes(memory));
      }
      record_.workloads.push_back(
          {workload.batch, workload.dimensions, Feed(model(), given_, workload, settings_.seed).origin()});
    }
    plan_ = plan_rows(catalog_, settings_, sources_, workloads_);
    if (given_.expected) std::ranges::fill(plan_.references, std::nullopt);

    record_.version = version;
    record_.build = build_kind;
    record_.created = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
    record_.command = settings_.command;
    record_.machine = context_.machine;
    record_.method = {
        settings_.effort, settings_.seed, {.first_verdict_generation = effort_.first_verdict_generation}};
    record_.notes = given_.notes;
    record_.notes.insert(record_.notes.end(), plan_.notes.begin(), plan_.notes.end());
    if (workloads_.front().batch_assumed)
      record_.notes.emplace_back(
          "The model leaves the batch size open, so it is 1; --batch 1,8,64 races others.");
  }

  std::optional<Reference> find_reference(std::size_t workload, const Course& course, Oracle& oracle) {
    if (given_.expected) return Reference{"your expected outputs", {*given_.expected}};
    const auto& candidate = plan_.references[workload];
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

    const Feed feed(model(), given_, workloads_[workload], settings_.seed);
    Course course{
        launcher(), feed, effort,
        AnswerCheck(names_of(model().outputs), settings_.tolerance, least_tolerance(workloads_[workload]))};
    if (const auto& skipped = sources_.front().uncompared; !skipped.empty())
      course.uncompared = "not every output was compared: " + join(skipped);
    const Stopwatch watch;
    course.reference = find_reference(workload, course, oracle);
    record_.wall_s["reference"] += watch.seconds();

    const std::uint64_t memory =
        settings_.max_memory_bytes.value_or(context_.probe.available_bytes().value_or(UINT64_MAX) / 10 * 9);
    Race race(course, {share_s(), deadline_.remaining_s(), memory}, record_, workload);
    for (const std::size_t row : rows) race.enter(plan_.candidates[row], plan_.rows[row]);
    race.run();
  }

  void close_rows() {
    for (std::size_t index = 0; index < plan_.rows.size(); ++index) {
      Row& row = plan_.rows[index];
      const Candidate& candidate = plan_.candidates[index];
      if (candidate.fault) candidate.fault->mark(row);
      if (row.status == Status::ok && row.slices.empty())
        Fault{Status::failed, "interrupted", "the run ended before it was timed"}.mark(row);
      if (row.facts.contains("version")) record_.runtimes[row.backend] = row.facts["version"];
      if (candidate.backend->package) record_.runtimes[row.backend] = candidate.backend->package->version;
    }
    record_.results = std::move(plan_.rows);
  }

  Context& context_;
  const Catalog& catalog_;
  RunSettings settings_;
  Effort effort_;
  Deadline deadline_;
  std::vector<Source> sources_;
  Given given_;
  std::vector<Workload> workloads_;
  Plan plan_;
  Record record_;
};

}  // namespace

Record run(Context& context, const Catalog& catalog, RunSettings settings) {
  return Run(context, catalog, std::move(settings)).execute();
}

}  // namespace bakeoff
