#include "commands/explain/explain.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "commands/explain/study.hpp"
#include "commands/repair/repairer.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_trial.hpp"
#include "pipeline/evaluate/sample_parts.hpp"
#include "results/decide/conclude.hpp"

namespace bakeoff {
namespace {

bool has_run(const Row& row) { return row.latency.has_value(); }

/// Where an inner tensor counts as having diverged: where an output would.
double limit_for(const Row& row, const RunSettings& settings) {
  double limit = 0;
  for (const OutputAgreement& output : row.agreement->outputs) limit = std::max(limit, output.limit);
  if (limit > 0) return limit;
  return settings.tolerance.relative.value_or(
      row.agreement->gate == "numbers" ? default_tolerance(DType::float32) : default_task_error);
}

class Explainer {
 public:
  explicit Explainer(const ModelProblem& problem)
      : problem_(problem), evaluation_(Evaluator(problem).evaluate()) {}

  Record execute() {
    if (record_.interrupted) return std::move(record_);
    int signal = 0;
    const Stopwatch watch;
    try {
      // These are quick, and so come before a search that may use up the time.
      for (std::size_t row = 0; row < record_.results.size(); ++row) trace(row);
      for (std::size_t row = 0; row < record_.results.size(); ++row) profile(row);
      measure_limits();
      // The second race takes about as long as the first.
      const auto unseen =
          search({problem_.engine.supervisor, problem_.rules.deadline.remaining_s() - racing_s()});
      const std::size_t first_rows = record_.results.size();
      if (unseen) signal = race_again(*unseen);
      for (std::size_t row = first_rows; signal == 0 && row < record_.results.size(); ++row) profile(row);
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
    }
    record_.wall_s["explain"] = watch.seconds();
    problem_.close(record_, signal);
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
      explanation(row).operators = profile_of(problem_, feed_, plan_.candidates[row]);
    } catch (const Fault& fault) {
      explanation(row).gaps.push_back("no profile: " + fault.reason);
    }
  }

  void measure_limits() {
    if (std::ranges::none_of(record_.results, has_run)) return;
    try {
      record_.roofline = roofline_of(problem_, feed_, plan_.candidates.front());
    } catch (const Fault& fault) {
      record_.notes.push_back(
          notes_.emplace_back(fmt::format("How near the limit it runs is not known: {}.", fault.reason)));
    }
  }

  /// The likeliest to share the row's tensor names comes first: its own twin in fp32.
  std::vector<std::pair<std::string, const Candidate*>> baselines(std::size_t index) const {
    std::vector<std::pair<std::string, const Candidate*>> twins, others;
    if (plan_.references.contains(0) && plan_.references.at(0).row.status == Status::ok)
      others.emplace_back("the reference", &plan_.references.at(0));
    for (std::size_t other = 0; other < record_.results.size(); ++other) {
      const Row& row = record_.results[other];
      const bool is_right =
          row.status == Status::ok && row.agreement && row.agreement->verdict == Verdict::pass;
      if (is_right && !plan_.candidates[other].is_lowered())
        (row.backend == record_.results[index].backend ? twins : others)
            .emplace_back(row.name, &plan_.candidates[other]);
    }
    append(twins, others);
    return twins;
  }

  void trace(std::size_t index) {
    const Row& row = record_.results[index];
    const Candidate& candidate = plan_.candidates[index];
    if (!has_run(row) || (row.status != Status::mismatch && !candidate.is_lowered())) return;
    std::vector<std::size_t> calls{candidate.worst_call};
    for (std::size_t call = 0; calls.size() < std::min(timed_calls, feed_.size()); ++call) {
      if (call != candidate.worst_call) calls.push_back(call);
    }
    std::string gap = "no candidate that is right has tensors of the same names";
    try {
      const Trace own = trace_of(problem_, feed_, candidate, calls);
      auto& best = explanation(index).divergence;
      for (const auto& [name, baseline] : baselines(index)) {
        if (baseline->backend->manifest.trace_step.empty()) continue;
        Divergence found = find_divergence(trace_of(problem_, feed_, *baseline, calls), own,
                                           limit_for(row, problem_.settings));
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

  /// If there is a way out to race, this returns the problem with only the samples that no search saw.
  std::optional<ModelProblem> search(const Deadline& deadline) {
    SampleParts parts(problem_);
    Evaluator evaluator(parts.search);
    Repairer repairer(parts.search, evaluator, deadline);
    for (std::size_t index = 0; index < record_.results.size(); ++index) {
      const Row& row = record_.results[index];
      if (row.status != Status::mismatch || row.precision == "fp32" || !is_precisions_fault(index)) continue;
      WayOut& way = explanation(index).way_out.emplace();
      const CandidateSpec& spec = problem_.specs[index];
      if (!parts.is_divided || !plan_.references.contains(0)) {
        way.obstacle = fmt::format("the search needs --data with {} samples besides those that calibrate",
                                   least_samples_to_divide);
        continue;
      }
      warn_if_no_faster(row);
      const Repair repair = repairer.repair(spec, true);
      way = repair.way;
      if (way.is_found()) repaired_.emplace_back(index, repair.spec);
    }
    if (repaired_.empty()) return std::nullopt;
    append(parts.verdict.rules.notes, notes_);
    return std::move(parts.verdict);
  }

  /// Before a search that may take minutes, so that the user can stop it.
  void warn_if_no_faster(const Row& row) {
    const Row* twin = fp32_twin(record_, row);
    if (twin == nullptr || !has_run(*twin) || is_shown_slower(record_, *twin, row)) return;
    problem_.engine.progress.begin(fmt::format(
        "{} is no faster than fp32 here, so a way out can only give a smaller file; Ctrl-C skips the search",
        row.name));
  }

  /// It is not if the same source on the same backend is wrong in fp32 too.
  bool is_precisions_fault(std::size_t index) const {
    const Row* twin = fp32_twin(record_, record_.results[index]);
    return twin == nullptr || twin->status != Status::mismatch;
  }

  WayOut& way_out_of(std::size_t row) { return explanation(row).way_out.value(); }

  /// The first race then stands.
  void give_up_racing(const std::string& why) {
    for (const auto& [row, spec] : repaired_)
      way_out_of(row).obstacle = fmt::format("the search found {}, but the race to confirm it failed: {}",
                                             format_choice(spec.choice), why);
  }

  /// Returns the signal that interrupted it, or 0.
  int race_again(const ModelProblem& unseen) {
    std::vector<CandidateSpec> specs = unseen.specs;
    for (const auto& entry : repaired_) specs.push_back(entry.second);
    Evaluation second = Evaluator(unseen).evaluate(specs, unseen.rules);
    Record& again = second.record;
    for (std::size_t way = 0; way < repaired_.size(); ++way)
      way_out_of(repaired_[way].first).row = again.results[record_.results.size() + way].name;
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
    again.roofline = record_.roofline;
    evaluation_ = std::move(second);
    return 0;
  }

  const ModelProblem& problem_;
  Evaluation evaluation_;
  const Given& judged_ = problem_.samples(0, evaluation_.holds_out);
  /// A trace takes each call by itself, so a stream's calls need the states that the source has there.
  const Given traced_ = judged_.states().empty() ? judged_ : ModelTrial(problem_, 0).with_states(judged_);
  const Feed feed_ = problem_.feed(0, traced_);
  Plan& plan_ = evaluation_.plan;
  Record& record_ = evaluation_.record;
  std::vector<std::string> notes_;  ///< The record of a second race gets these too.
  std::vector<std::pair<std::size_t, CandidateSpec>> repaired_;  ///< Each row that has a way out is here.
};

}  // namespace

Record explain(Engine& engine, RunSettings settings) {
  if (!contains(settings.precisions, "fp32")) settings.precisions.insert(settings.precisions.begin(), "fp32");
  if (settings.scenario.pattern != Pattern::back_to_back)
    throw InputError("explain times calls back to back; --scenario {} is for `bakeoff run`",
                     name_of(settings.scenario.pattern));
  settings.pipelines = {"none"};
  const ModelProblem problem(engine, std::move(settings));
  if (problem.inputs.workloads.size() > 1)
    throw InputError(
        "explain takes one workload, and these lists make {}; give --batch and each --dim one size",
        problem.inputs.workloads.size());
  return Explainer(problem).execute();
}

}  // namespace bakeoff
