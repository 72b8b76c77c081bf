#include "pipeline/evaluate/evaluator.hpp"

#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/self.hpp"
#include "inputs/workload/split.hpp"
#include "pipeline/judge/answer_checker.hpp"
#include "pipeline/race/race.hpp"
#include "results/decide/ci_gate.hpp"

namespace bakeoff {
namespace {

using Candidates = std::vector<Candidate*>;

std::string varying_work_note(const CheckPlan& checks) {
  std::size_t least = SIZE_MAX, most = 0;
  for (std::size_t call = 0; call < checks.reference->answers.size(); ++call) {
    const auto answer = checks.reference->answers[call];
    std::size_t values = 0;
    for (const Tensor& output : *answer) values += output.size();
    least = std::min(least, values);
    most = std::max(most, values);
  }
  return fmt::format("The work of {} depends on the data. A call here gave {}{}{}.",
                     list_in_words(checks.varying_operators),
                     least < most ? format_count(least) + " to " : "", count_of(most, "output value"),
                     checks.feed.has_generated()
                         ? " on generated inputs, so the times may not be those of real ones; give --data"
                         : "");
}

bool has_task(const Candidates& candidates) {
  return std::ranges::any_of(candidates, &Candidate::is_judged_by_task);
}

}  // namespace

/// This is one evaluation while it is under way.
class Evaluator::Work {
 public:
  Work(Evaluator& evaluator, Plan& plan, const RaceRules& rules)
      : evaluator_(evaluator), plan_(plan), rules_(rules) {
    record_.method = rules.method;
  }

  Evaluation evaluate() {
    std::optional<Counters> before;
    int signal = 0;
    try {
      build();
      engine_.board.begin();
      before = engine_.probe.counters();
      for (const Candidate& candidate : plan_.candidates) races_.insert(record_.race_of(candidate.row));
      for (; !races_.empty(); races_.erase(races_.begin())) race(*races_.begin());
      engine_.board.read();
      problem_.complete(plan_.candidates);
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
    } catch (const Error&) {
      problem_.files.require_unchanged();  // That would be the true cause.
      throw;
    }
    // Until the reference's worker has ended, its CPU time would count as other programs' load.
    evaluator_.reference_.end_worker();
    if (before) {
      record_.conditions = conditions_between(*before, engine_.probe.counters());
      record_.conditions.board_throttle_flags = engine_.board.flags();
    }
    std::ranges::for_each(plan_.candidates, [&](Candidate& candidate) { add_row(candidate); });
    problem_.close(record_, signal);
    return {std::move(record_), std::move(plan_), holds_out_};
  }

  void judge(double strictness) {
    build();
    const Candidates own = starters(record_.race_of(plan_.candidates.front().row));
    if (own.empty()) return;
    CheckPlan checks = plan_checks(own);
    checks.task.value().limits.strictness *= strictness;
    checks.reference = find_reference(checks, own, effort_named(record_.method.effort).value());
    for (Candidate* candidate : own) {
      try {
        if (!checks.reference) throw Fault{Status::unavailable, "check", "the reference gave no answers"};
        if (rules_.deadline.remaining_s() <= 0)
          throw Fault{Status::timeout, "start", "not reached within --time-limit"};
        std::optional<Worker> worker;
        launcher_.load(*candidate, worker, [&](const StringMap& /*facts*/) {
          AnswerChecker checker(checks, *candidate);
          checker.check(*worker, HUGE_VAL);
          candidate->row.agreement = checker.result();
        });
      } catch (const Fault& fault) {
        fault.mark(candidate->row);
      }
    }
  }

  void work_ahead(RemoteWork& work) {
    build();
    is_for_elsewhere_ = true;
    work.holds_out = holds_out_;
    for (const auto& entry : plan_.references) {
      Candidates own;
      for (Candidate& candidate : plan_.candidates) {
        if (candidate.row.workload == entry.first) own.push_back(&candidate);
      }
      engine_.progress.begin("consulting the reference");
      CheckPlan checks = plan_checks(own);
      if (auto reference = find_reference(checks, own, effort_named(record_.method.effort).value()))
        work.references[entry.first] = std::move(reference);
    }
    evaluator_.reference_.end_worker();
  }

 private:
  void build() {
    const Stopwatch watch = engine_.stopwatch();
    problem_.launcher({engine_.supervisor, rules_.deadline.remaining_s() * rules_.converting_share})
        .build(plan_);
    if (!problem_.calibrations.empty()) hold_out();
    append(record_.notes, rules_.notes);
    record_.wall_s["convert"] = watch.seconds();
    if (record_.method.gate.needs_baseline()) planned_rows_ = mapped(plan_.candidates, &Candidate::row);
  }

  /// A quantiser may do without samples, and then all of them are left to judge by.
  void hold_out() {
    holds_out_ =
        received_ ? received_->holds_out : std::ranges::any_of(plan_.candidates, &Candidate::is_calibrated);
    for (std::size_t workload = 0; holds_out_ && workload < workloads_.size(); ++workload) {
      const Calibration& calibration = problem_.calibrations[workload];
      if (!calibration.note.empty()) add_once(record_.notes, calibration.note);
      record_.add_caution(calibration.skipped);
      record_.workloads[workload].held_out += calibration.rest ? sample_count(*calibration.samples) : 0;
    }
    if (holds_out_) return;
    // A tuning's other races may have used them.
    const RunSettings& settings = problem_.settings;
    if ((settings.calibration || settings.calibration_samples) && settings.purpose != Purpose::bundle)
      add_once(record_.notes, "No row was calibrated, so the calibration samples were not used.");
    // A fallback route may calibrate where the first did not.
    for (Candidate& candidate : plan_.candidates) {
      if (problem_.calibrations[candidate.row.workload].rest && candidate.calibration_doubt.reason.empty())
        candidate.calibration_doubt.reason =
            "it was judged on samples that it was calibrated on; give others with --calibration";
    }
  }

  CheckPlan plan_checks(const Candidates& own) const {
    const std::size_t workload = own.front()->row.workload;
    return problem_.plan_checks(problem_.feed(workload, problem_.samples(workload, holds_out_)), own);
  }

  /// It also sets the plan's budget, which a row that stands in for the reference keeps to.
  std::shared_ptr<const Reference> find_reference(CheckPlan& checks, const Candidates& own,
                                                  const Effort& effort) {
    const std::size_t workload = own.front()->row.workload;
    // With labels every sample is asked anyway, and another machine cannot ask for more later.
    const bool asks_all =
        is_for_elsewhere_ || checks.feed.labels() || (checks.task && !checks.task->request.metric.empty());
    const bool may_need_task = has_task(own) || (checks.scores && !problem_.calibrations.empty()) ||
                               (asks_all && std::ranges::any_of(own, &Candidate::is_lowered));
    checks.budget = {checks.least_calls(), effort.check_cap_s / 3,
                     !may_need_task ? 0
                     : asks_all     ? SIZE_MAX
                                    : usual_task_samples};
    if (checks.feed.has_expected())
      return std::make_shared<const Reference>(expected_answers(checks, engine_.scratch));
    if (received_ && received_->references.contains(workload)) return received_->references.at(workload);
    std::string why = received_ ? "the sending machine has none"
                                : "no backend is the reference for " + record_.sources.front().format;
    if (plan_.references.contains(workload)) {
      Candidate& reference = plan_.references.at(workload);
      try {
        auto answers = evaluator_.reference_.answers(launcher_, reference, checks);
        checks.consult_further = [this, &reference, &checks] { return consult_further(reference, checks); };
        return answers;
      } catch (const Fault& fault) {
        why = fmt::format("{}: {}", reference.row.maker(), one_line(fault.reason, 200));
      }
    }
    record_.add_caution(fmt::format(
        "The usual reference gave no answers ({}), so the first row that ran stands in for it.", why));
    return nullptr;
  }

  std::shared_ptr<const Reference> consult_further(Candidate& reference, CheckPlan checks) {
    checks.budget = {timed_calls, 0, SIZE_MAX};
    std::shared_ptr<const Reference> answers;
    try {
      answers = evaluator_.reference_.answers(launcher_, reference, checks);
    } catch (const Fault& fault) {
      record_.add_caution(
          fmt::format("The reference could not answer further samples: {}.", one_line(fault.reason, 200)));
    }
    evaluator_.reference_.end_worker();
    return answers;
  }

  Candidates starters(std::size_t number) {
    Candidates starters;
    for (Candidate& candidate : plan_.candidates) {
      if (record_.race_of(candidate.row) != number || candidate.row.status != Status::ok) continue;
      if (rules_.deadline.remaining_s() > 0 || (rules_.races_first && starters.empty()))
        starters.push_back(&candidate);
      else
        Fault{Status::timeout, "start", "not reached within --time-limit"}.mark(candidate.row);
    }
    // Should a row have to stand in for the reference, it is one in full precision.
    std::ranges::stable_partition(starters,
                                  [](const Candidate* candidate) { return !candidate->is_lowered(); });
    return starters;
  }

  /// Returns the present race's share of the time that is left. A low rate needs longer for its calls.
  double share_s() const {
    const auto weight = [&](std::size_t race) { return 1 / workloads_[race].rate.value_or(1); };
    double all = 0;
    for (const std::size_t race : races_) all += weight(race);
    return rules_.deadline.remaining_s() * weight(*races_.begin()) / all;
  }

  /// The races so far tell how long one takes. Before them, there is only the effort's budget to go by.
  void expect_end() {
    const double each_s = races_begun_ > 0 ? racing_.seconds() / races_begun_ : 0;
    if (races_begun_++ == 0) racing_.lap();
    if (each_s == 0 && record_.is_of_generation()) return;  // Scoring its tokens outlasts any budget.
    const double most_s =
        record_.method.scenario.duration_s.value_or(effort_named(record_.method.effort)->budget_s) *
        static_cast<double>(plan_.candidates.size());
    engine_.progress.expect(std::min(rules_.deadline.remaining_s(),
                                     each_s > 0 ? each_s * static_cast<double>(races_.size()) : most_s),
                            each_s == 0);
  }

  /// Says what is about to race, and returns the effort that fits its share of the time.
  Effort begin_race(std::size_t number, const Candidates& entered) {
    Scenario& scenario = record_.method.scenario;
    const bool is_one_of_many = plan_.candidates.front().row.workload != plan_.candidates.back().row.workload;
    std::string work = "racing " + count_of(entered.size(), "candidate");
    if (!scenario.picks_batch && entered.front()->row.function.empty() && !record_.is_of_generation())
      work += fmt::format(" at batch {}", workloads_[number].batch);
    if (!scenario.picks_batch && is_one_of_many)
      work += fmt::format(" ({} of {})", number + 1, workloads_.size());
    engine_.progress.begin(work);
    expect_end();

    const double each_s = share_s() / static_cast<double>(entered.size());
    // Every turn of a run is as long as the first.
    if (scenario.duration_s && races_begun_ == 1) {
      record_.workloads[number].cut_short = each_s / 1.5 < *scenario.duration_s;
      scenario.duration_s = std::min(*scenario.duration_s, each_s / 1.5);
    }
    Effort effort = effort_named(record_.method.effort).value();
    effort.check_cap_s = std::min(effort.check_cap_s, each_s / 8);
    effort.warm_up_cap_s = std::min(effort.warm_up_cap_s, each_s / 8);
    return effort;
  }

  void race(std::size_t number) {
    const Candidates entered = starters(number);
    if (entered.empty()) return;
    std::map<std::size_t, Candidates> by_workload;
    for (Candidate* candidate : entered) by_workload[candidate->row.workload].push_back(candidate);
    std::map<std::size_t, WorkloadContext> contexts;
    for (const auto& [workload, own] : by_workload)
      contexts.emplace(workload, WorkloadContext{launcher_, {}, plan_checks(own)});

    const Effort effort = begin_race(number, entered);
    for (auto& [workload, context] : contexts) {
      const double each_s = share_s() / static_cast<double>(by_workload[workload].size());
      context.effort = effort;
      if (context.checks.calls_differ)
        context.effort.least_rounds = std::max(effort.least_rounds, context.checks.rotation);
      context.scenario = record_.method.scenario;
      context.device_warm_s = std::min({context.device_warm_s, each_s / 8, problem_.settings.timeout_s / 4});
      context.threads_differ =
          std::set(problem_.settings.threads.begin(), problem_.settings.threads.end()).size() > 1;
      context.most_slice_s = each_s / (2 * least_slices);
      if (Sketch& sketch = record_.workloads[workload].sketch; sketch.empty())
        sketch = sketch_of(context.checks.feed.call(0));
      const Stopwatch watch = engine_.stopwatch();
      context.checks.reference = find_reference(context.checks, by_workload[workload], effort);
      record_.wall_s["reference"] += watch.seconds();
    }

    // An idle reference would count towards a given limit, or hold a GPU that admits one process.
    const bool has_device =
        plan_.references.contains(number) && plan_.references.at(number).row.device != "cpu";
    const MemoryLimit& limit = engine_.supervisor.memory_limit;
    if (limit.is_given || has_device) evaluator_.reference_.end_worker();
    const std::uint64_t memory = limit.bytes - std::min(limit.bytes, process_peak_bytes());
    Race race(engine_,
              {share_s(), rules_.deadline.remaining_s(), memory, rules_.is_final, rules_.races_first},
              record_, number);
    for (Candidate* candidate : entered)
      race.enter(contexts.at(candidate->row.workload), *candidate, baseline_for(*candidate));
    race.run();
    for (Candidate* candidate : entered) {
      if (rules_.is_final && candidate->row.status == Status::ok) problem_.check_further(*candidate);
    }
    for (const auto& [workload, own] : by_workload)
      note_findings(workload, own, contexts.at(workload).checks);
  }

  const Row* baseline_for(const Candidate& candidate) const {
    if (planned_rows_.empty()) return nullptr;
    const Row* planned =
        baseline_of(record_.method, planned_rows_,
                    planned_rows_[static_cast<std::size_t>(&candidate - plan_.candidates.data())]);
    return planned == nullptr
               ? nullptr
               : &plan_.candidates[static_cast<std::size_t>(planned - planned_rows_.data())].row;
  }

  void note_stream(WorkloadRecord& workload, const CheckPlan& checks) {
    const std::size_t frames = checks.reference->answers.size(),
                      all = std::max(checks.feed.size(), sample_count(checks.feed.given()));
    workload.stream = {
        mapped(checks.feed.given().states(),
               [&](const StateLink& link) { return checks.task->model->inputs[link.input].name; }),
        frames};
    if (frames < all)
      record_.add_caution(fmt::format("Only the first {} of {} were judged, since no more answers are kept.",
                                      format_count(frames), count_of(all, "frame")));
    if (!workload.stream->states.empty())
      add_once(record_.notes, fmt::format("Each row had its own outputs fed back to {} through every frame, "
                                          "and was timed on frames from all along the stream.",
                                          quoted_list(workload.stream->states)));
  }

  void note_findings(std::size_t workload, const Candidates& own, const CheckPlan& checks) {
    const auto& reference = checks.reference;
    if (reference && !reference->tasks.all.empty())
      record_.workloads[workload].task = reference->tasks.record;
    if (reference && checks.feed.given().stream) note_stream(record_.workloads[workload], checks);
    if (has_task(own) && reference && reference->tasks.metric && !reference->earns_trust &&
        reference->doubt.reason.empty())
      record_.add_caution(
          "The labelled samples are too few to judge by, so lower precisions were judged without the "
          "labels.");
    const auto is_refused = [](const Candidate* each) {
      return each->row.status == Status::failed || each->row.status == Status::unsupported;
    };
    if (workloads_[workload].batch > 1 &&
        std::ranges::any_of(workloads_[workload].inputs, &WorkloadInput::batched) &&
        std::ranges::all_of(own, is_refused))
      record_.add_caution(
          "Where every runtime fails at a batch size above 1, the model may have a batch size baked in, "
          "although it declares an open one.");
    if (reference && workload == 0 && !checks.varying_operators.empty())
      record_.add_caution(varying_work_note(checks));

    // The inputs are sketched for as many calls as any row's answers were.
    std::size_t count = 0;
    for (const Candidate* candidate : own) count = std::max(count, candidate->row.longer_sketches.size());
    Sketcher sketcher;
    for (std::size_t call = 0; sketcher.longer().size() < count && call < checks.feed.size(); ++call)
      sketcher.add(checks.feed.call(call));
    record_.workloads[workload].longer_sketches = sketcher.longer();
  }

  /// The slices move into the record, and the candidate keeps a copy of the rest.
  void add_row(Candidate& candidate) {
    auto slices = std::exchange(candidate.row.slices, {});
    candidate.conversion.received = nullptr;
    Row& row = record_.results.emplace_back(candidate.row);
    row.slices = std::move(slices);
    if (row.status == Status::ok && row.slices.empty())
      Fault{Status::failed, "interrupted", "the run ended before it was timed"}.mark(row);
    if (row.on_device && !contains(record_.gpus, row.on_device->uuid, &Gpu::uuid))
      std::ranges::copy_if(engine_.devices.at_start(), std::back_inserter(record_.gpus),
                           [&](const Gpu& gpu) { return gpu.uuid == row.on_device->uuid; });
    const std::string runtime =
        row.backend + (candidate.backend->python_was_named ? ":python=" + row.options.at("python") : "");
    if (row.facts.contains("version")) record_.runtimes[runtime] = row.facts["version"];
    if (candidate.backend->package) record_.runtimes[runtime] = candidate.backend->package->version;
  }

  Evaluator& evaluator_;
  Plan& plan_;
  const RaceRules& rules_;
  const Problem& problem_ = evaluator_.problem_;
  const std::optional<RemoteWork>& received_ = evaluator_.received_;
  Engine& engine_ = problem_.engine;
  const std::vector<Workload>& workloads_ = problem_.inputs.workloads;
  const Launcher launcher_ = problem_.launcher(rules_.deadline);
  Record record_ = problem_.head;
  std::vector<Row> planned_rows_;  ///< A gate finds its baselines among these.
  std::set<std::size_t> races_;    ///< These are not over yet.
  Stopwatch racing_ = engine_.stopwatch();
  int races_begun_ = 0;
  bool holds_out_ = false, is_for_elsewhere_ = false;
};

Evaluation Evaluator::evaluate(const std::vector<CandidateSpec>& specs, const RaceRules& rules) {
  Plan plan = problem_.plan(specs);
  for (Candidate& candidate : plan.candidates) {
    candidate.conversion.received = received_ ? &received_->steps : nullptr;
    if (received_ && received_->instruction_sets)
      candidate.conversion.needs.options["instruction-sets"] = *received_->instruction_sets;
  }
  return Work(*this, plan, rules).evaluate();
}

std::vector<Candidate> Evaluator::judge(const std::vector<CandidateSpec>& specs, const RaceRules& rules,
                                        double strictness) {
  Plan plan = problem_.plan(specs);
  Work(*this, plan, rules).judge(strictness);
  for (const Candidate& candidate : plan.candidates) {
    if (candidate.conversion.is_disposable && !candidate.row.setup.route.empty())
      fs::remove_all(fs::path(candidate.load.artifact).parent_path());
  }
  return std::move(plan.candidates);
}

RemoteWork Evaluator::work_ahead(Plan& plan, const RaceRules& rules) {
  RemoteWork work;
  for (Candidate& candidate : plan.candidates) candidate.conversion.collected = &work.steps;
  Work(*this, plan, rules).work_ahead(work);
  for (Candidate& candidate : plan.candidates) candidate.conversion.collected = nullptr;
  return work;
}

}  // namespace bakeoff
