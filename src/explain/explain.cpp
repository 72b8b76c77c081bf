#include "explain/explain.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "data/split.hpp"
#include "engine/run.hpp"
#include "explain/study.hpp"
#include "explain/way_out.hpp"

namespace bakeoff {
namespace {

/// Half are for the search, and half judge what it finds.
constexpr std::size_t least_samples_to_search = 16;
constexpr std::size_t most_search_samples = 256, most_labelled_search_samples = 2048;

bool has_run(const Row& row) { return row.latency.has_value(); }

/// Where an inner tensor counts as having diverged: where an output would.
double limit_for(const Row& row, const RunSettings& settings) {
  double limit = 0;
  for (const OutputAgreement& output : row.agreement->outputs) limit = std::max(limit, output.limit);
  if (limit > 0) return limit;
  return settings.tolerance.relative.value_or(
      row.agreement->gate == "numbers" ? default_tolerance(DType::float32) : default_task_error);
}

class Inquiry {
 public:
  explicit Inquiry(Job& job) : job_(job), plan_(job.plan()), record_(contest(job, plan_)) {}

  Record execute() {
    if (record_.interrupted) return std::move(record_);
    int signal = 0;
    const Stopwatch watch;
    try {
      for (std::size_t row = 0; row < record_.results.size(); ++row) trace(row);
      // The second race takes about as long as the first.
      const Deadline whole = job_.deadline;
      job_.deadline = Deadline(job_.context.supervisor, job_.deadline.remaining_s() - racing_s());
      const bool has_found = search();
      job_.deadline = whole;
      if (has_found) signal = race_again();
      for (std::size_t row = 0; signal == 0 && row < record_.results.size(); ++row) profile(row);
      if (signal == 0) measure_limits();
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
    }
    record_.wall_s["explain"] = watch.seconds();
    close_record(job_, record_, signal);
    return std::move(record_);
  }

 private:
  double racing_s() { return record_.wall_s["total"] - record_.wall_s["open"] - record_.wall_s["convert"]; }

  Explanation& explanation(std::size_t row) {
    auto& found = record_.results[row].explanation;
    return found ? *found : found.emplace();
  }

  void profile(std::size_t row) {
    if (!has_run(record_.results[row])) return;
    try {
      explanation(row).operators = profile_of(job_, plan_.candidates[row]);
    } catch (const Fault& fault) {
      explanation(row).gaps.push_back("no profile: " + fault.reason);
    }
  }

  void measure_limits() {
    if (std::ranges::none_of(record_.results, has_run)) return;
    try {
      record_.roofline = roofline_of(job_, plan_.candidates.front());
    } catch (const Fault& fault) {
      record_.notes.push_back(fmt::format("How near the limit it runs is not known: {}.", fault.reason));
    }
  }

  /// The likeliest to share the row's tensor names comes first: its own twin in fp32.
  std::vector<std::pair<std::string, const Candidate*>> baselines(std::size_t index) const {
    std::vector<std::pair<std::string, const Candidate*>> twins, others;
    if (const auto& reference = plan_.references.front(); reference && !reference->fault)
      others.emplace_back("the reference", &*reference);
    for (std::size_t other = 0; other < record_.results.size(); ++other) {
      const Row& row = record_.results[other];
      const bool is_right =
          row.status == Status::ok && row.agreement && row.agreement->verdict == Verdict::pass;
      if (is_right && !plan_.candidates[other].is_lowered())
        (row.backend == record_.results[index].backend ? twins : others)
            .emplace_back(row.name, &plan_.candidates[other]);
    }
    twins.insert(twins.end(), others.begin(), others.end());
    return twins;
  }

  void trace(std::size_t index) {
    const Row& row = record_.results[index];
    const Candidate& candidate = plan_.candidates[index];
    if (!has_run(row) || (row.status != Status::mismatch && !candidate.is_lowered())) return;
    std::vector<std::size_t> calls{candidate.worst_call};
    for (std::size_t call = 0; calls.size() < std::min(timed_calls, job_.feed(0).size()); ++call) {
      if (call != candidate.worst_call) calls.push_back(call);
    }
    std::string gap = "no candidate that is right has tensors of the same names";
    try {
      const Trace own = trace_of(job_, candidate, calls);
      auto& best = explanation(index).divergence;
      for (const auto& [name, baseline] : baselines(index)) {
        if (baseline->backend->manifest.trace_step.empty()) continue;
        Divergence found =
            find_divergence(trace_of(job_, *baseline, calls), own, limit_for(row, job_.settings));
        found.baseline = name;
        if (found.tensors > (best ? best->tensors : 0)) best = std::move(found);
        if (best && best->tensors > row.agreement->outputs.size()) break;
      }
    } catch (const Fault& fault) {
      gap = fault.reason;
    }
    if (!explanation(index).divergence)
      explanation(index).gaps.push_back("its inner tensors were not compared: " + gap);
  }

  /// Returns whether there is a way out to race. If so, the job is left with the samples that no search saw.
  bool search() {
    const auto whole = job_.inputs.given.front();
    const std::size_t total = sample_count(*whole);
    const std::size_t count =
        std::min(total / 2, whole->labels ? most_labelled_search_samples : most_search_samples);
    std::optional<WayOutSearch> searcher;
    bool has_found = false;
    for (std::size_t index = 0; index < record_.results.size(); ++index) {
      const Row& row = record_.results[index];
      const Candidate& candidate = plan_.candidates[index];
      if (row.status != Status::mismatch || row.precision == "fp32" || !is_precisions_fault(index)) continue;
      WayOut& way = explanation(index).way_out.emplace();
      if (candidate.layers.empty()) {
        way.obstacle = fmt::format("{} cannot keep chosen layers in float at {}", row.backend, row.precision);
      } else if (total < least_samples_to_search || !plan_.references.front()) {
        way.obstacle = fmt::format("the search needs --data with {} samples besides those that calibrate",
                                   least_samples_to_search);
      } else {
        try {
          if (!searcher)
            searcher.emplace(job_, *plan_.references.front(),
                             split_samples(*whole, count, job_.settings.seed + 1).drawn);
          way = searcher->search(candidate, row.setup.route);
        } catch (const Fault& fault) {
          way.obstacle = "the reference gave no answers: " + fault.reason;
        }
      }
      has_found = has_found || !way.kept.empty();
    }
    if (!has_found) return false;
    job_.inputs.given.front() =
        std::make_shared<const Given>(split_samples(*whole, count, job_.settings.seed + 1).rest);
    job_.head.workloads.front().held_out += count;
    job_.head.notes.push_back(fmt::format(
        "Of the {} to judge by, the search used {}. The tables show the other {}, which it never saw.",
        count_of(total, "sample"), format_count(count), format_count(total - count)));
    return true;
  }

  /// It is not if the same source on the same backend is wrong in fp32 too.
  bool is_precisions_fault(std::size_t index) const {
    const Row* twin = fp32_twin(record_, record_.results[index]);
    return twin == nullptr || twin->status != Status::mismatch;
  }

  /// The first race then stands.
  void give_up_racing(const std::string& why) {
    for (Row& row : record_.results) {
      if (!row.explanation || !row.explanation->way_out || row.explanation->way_out->kept.empty()) continue;
      WayOut& way = *row.explanation->way_out;
      way = {.obstacle = fmt::format("the search found keep-float={}, but the race to confirm it failed: {}",
                                     join(way.kept, "+"), why)};
    }
  }

  /// Returns the signal that interrupted it, or 0.
  int race_again() {
    Plan plan = job_.plan();
    for (std::size_t index = 0; index < record_.results.size(); ++index) {
      auto& found = record_.results[index].explanation;
      if (!found || !found->way_out || found->way_out->kept.empty()) continue;
      plan.rows.push_back(plan.rows[index]);
      plan.candidates.push_back(plan.candidates[index]);
      plan.candidates.back().order.routes = {record_.results[index].setup.route};
      keep_in_float(found->way_out->kept, plan.candidates.back(), plan.rows.back());
      found->way_out->row = plan.rows.back().name;
    }
    Record again = contest(job_, plan);
    if (again.interrupted) return again.exit_code - 128;
    for (std::size_t index = 0; index < record_.results.size(); ++index) {
      if (!has_run(record_.results[index]) || has_run(again.results[index])) continue;
      give_up_racing(again.results[index].reason);
      return 0;
    }
    for (std::size_t index = 0; index < record_.results.size(); ++index) {
      Row &before = record_.results[index], &after = again.results[index];
      after.explanation = std::move(before.explanation);
      after.setup.cached = before.setup.cached;
      // What failed on all the samples is not cleared by passing on some.
      if (before.status != Status::mismatch || after.status != Status::ok) continue;
      Fault{before.status, before.stage, "with the search's samples too, " + before.reason, before.log}.mark(
          after);
      after.agreement = before.agreement;
    }
    record_ = std::move(again);
    plan_ = std::move(plan);
    return 0;
  }

  Job& job_;
  Plan plan_;
  Record record_;
};

}  // namespace

Record explain(Context& context, const Catalog& catalog, RunSettings settings) {
  if (std::ranges::count(settings.precisions, "fp32") == 0)
    settings.precisions.insert(settings.precisions.begin(), "fp32");
  if (!settings.pipelines.empty())
    throw InputError("explain times the model alone; --pipeline is for `bakeoff run`");
  if (settings.scenario.pattern != Pattern::back_to_back)
    throw InputError("explain times calls back to back; --scenario {} is for `bakeoff run`",
                     name_of(settings.scenario.pattern));
  settings.pipelines = {"none"};
  Job job(context, catalog, std::move(settings));
  if (job.inputs.workloads.size() > 1)
    throw InputError(
        "explain takes one workload, and these lists make {}; give --batch and each --dim one size",
        job.inputs.workloads.size());
  return Inquiry(job).execute();
}

}  // namespace bakeoff
