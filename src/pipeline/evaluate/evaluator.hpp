// An evaluator converts, checks and races the specs of a problem, and makes the record. Run, tune, explain,
// race and verify differ only in which specs they ask for.
#pragma once

#include "pipeline/evaluate/problem.hpp"
#include "pipeline/judge/reference.hpp"

namespace bakeoff {

struct Evaluation {
  Record record;
  Plan plan;               ///< Its candidates are as they were raced, one for each of the record's rows.
  bool holds_out = false;  ///< A candidate was calibrated, so no row was judged on the calibration samples.
};

/// One machine does this much for a race on another.
struct RemoteWork {
  StepResults steps;
  std::map<std::size_t, std::shared_ptr<const Reference>> references;  ///< The key is the workload.
  bool holds_out = false;
  std::optional<std::string> instruction_sets;  ///< The steps were told these, in place of this machine's.
};

/// An evaluation does not depend on earlier ones, though the reference's answers are remembered.
class Evaluator {
 public:
  explicit Evaluator(const Problem& problem, std::optional<RemoteWork> received = {})
      : problem_(problem), received_(std::move(received)) {}

  /// An interruption gives a record of the results so far.
  Evaluation evaluate(const std::vector<CandidateSpec>& specs, const RaceRules& rules);
  Evaluation evaluate() { return evaluate(problem_.specs, problem_.rules); }
  /// Converts and checks specs of one workload without timing them. Below 1, `strictness` tightens the limits
  /// of their task. Throws Interrupted.
  std::vector<Candidate> judge(const std::vector<CandidateSpec>& specs, const RaceRules& rules,
                               double strictness);
  /// Only builds the plan's candidates, and has the reference answer. The plan is left as it was built.
  RemoteWork work_ahead(Plan& plan, const RaceRules& rules);

 private:
  class Work;

  const Problem& problem_;
  std::optional<RemoteWork> received_;
  ReferenceRunner reference_;
};

}  // namespace bakeoff
