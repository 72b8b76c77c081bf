// A QueryChecker puts a workload's passages to one language model, and judges its logits.
#pragma once

#include "pipeline/judge/check_plan.hpp"
#include "pipeline/launch/worker.hpp"
#include "results/check/sketch.hpp"
#include "tasks/generation/logits.hpp"

namespace bakeoff {

/// Has a loaded worker answer every passage. Throws Fault.
Reference take_logits(Worker& worker, const QueryPlan& queries);

/// The checks must have their queries and their reference. Methods throw Fault.
class QueryChecker {
 public:
  QueryChecker(const CheckPlan& checks, const Candidate& candidate)
      : checks_(&checks), candidate_(&candidate) {}

  /// Scores every passage, and then looks for state that outlasts a reset.
  void check(Worker& worker);
  /// Asks the first passage's first calls again, and returns the last reply. They must be answered as before.
  Reply check_again(Worker& worker);
  /// Returns the sample prompt with the tokens that the model finds likeliest, one after the other.
  TokenIds continuation(Worker& worker) const;

  Agreement result() const;
  double first_call_s() const { return first_call_s_; }
  const Sketcher& sketches() const { return sketcher_; }

 private:
  void look_for_kept_prompts(Worker& worker);
  double limit() const;

  const CheckPlan* checks_;
  const Candidate* candidate_;
  LogitCheck logits_;
  Tensors first_logits_;
  Sketcher sketcher_;
  std::string violation_;
  double first_call_s_ = 0;
};

}  // namespace bakeoff
