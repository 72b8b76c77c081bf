// An AnswerChecker puts a workload's calls to one candidate, and judges its answers.
#pragma once

#include "base/core/hash.hpp"
#include "pipeline/judge/answer_reader.hpp"
#include "pipeline/judge/reference.hpp"
#include "tasks/gate/gate.hpp"
#include "tasks/other/drift.hpp"

namespace bakeoff {

/// The checks must have its reference by the first call. Methods throw Fault.
class AnswerChecker {
 public:
  AnswerChecker(const CheckPlan& checks, const Candidate& candidate);

  /// It asks as many calls as `cap_s` allows, then those that the tasks need, and then every labelled sample.
  /// The worker keeps the calls that are to be timed.
  void check(Worker& worker, double cap_s);
  /// After a new launch, this asks only the calls that are to be timed.
  void check_again(Worker& worker);
  /// Checks what a timed call gave. `call` is one that `timed_call` returns.
  void recheck(std::size_t call, Tensors outputs);

  /// Returns the feed as this candidate takes it.
  Feed feed() const { return checks_->feed.naming_photos(candidate_->load.pipeline.has_value()); }
  /// Returns which call the slice of this turn times.
  std::size_t timed_call(std::size_t turn) const;
  double first_call_s() const { return first_call_s_; }
  const Sketcher& sketches() const { return sketcher_; }
  std::size_t worst_call() const { return worst_call_; }
  const std::optional<Accuracy>& accuracy() const { return accuracy_; }
  /// A detector's worker has these stages, once it has been given its head.
  const std::optional<std::vector<std::string>>& stage_names() const { return stage_names_; }
  /// `check` spent this long on what a later launch does not repeat.
  double unrepeated_s() const { return unrepeated_s_; }
  const std::vector<ChangedSample>& changed() const { return changed_; }
  Agreement result() const;

 private:
  void require_batch(Worker& worker, const Tensors& outputs) const;
  void measure(std::size_t call, const Tensors& outputs);
  bool recall();
  void judge_tasks(Worker& worker, AnswerReader& reader);
  bool compare_tasks(const AnswerReader& reader, const Reference& reference);
  bool misses_narrowly(const Agreement& numbers) const;
  TaskLimits limits() const;
  Agreement by_task_or_labels(Agreement numbers, Doubt doubt) const;
  Doubt task_doubt() const;
  bool keeps_own_answers() const;

  const CheckPlan* checks_;
  const Candidate* candidate_;
  AgreementCheck check_;
  /// A candidate that may be judged by its task or its labels is afterwards held to its own first answers.
  AgreementCheck repeats_;
  AnswerStore own_answers_;
  AnswerStore
      kept_frames_;  ///< These are the inputs of a stream's timed calls, with the state that it had there.
  std::map<std::size_t, DriftMeter> meters_;  ///< The key is an output.
  std::map<std::size_t, TaskFigures> figures_;
  std::vector<Finding> findings_;
  std::optional<double> kl_;
  std::vector<ChangedSample> changed_;
  std::optional<std::vector<std::string>> stage_names_;
  std::optional<Accuracy> accuracy_;
  Fingerprint first_answers_;
  std::optional<Agreement> recalled_;
  Sketcher sketcher_;
  std::size_t kept_ = 0, answered_ = 0, worst_call_ = 0;
  double first_call_s_ = 0, unrepeated_s_ = 0, worst_error_ = 0;
};

}  // namespace bakeoff
