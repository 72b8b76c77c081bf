// These functions decide whether a candidate whose numbers differ from the reference's may ship.
// docs/tasks.md has the rules.
#pragma once

#include "tasks/gate/task_choice.hpp"

namespace bakeoff {

/// This is what a candidate's answers have shown, apart from their numbers.
struct TaskEvidence {
  std::vector<Finding> findings;  ///< Each task has one.
  std::optional<Accuracy>
      accuracy;  ///< It is set if the labels can judge, and includes the change from the reference.
};

/// Compares one task's answers with the reference's. `drift` is what a DriftMeter has measured of its first
/// output.
AnswerComparison compare_answers(const Task& task, std::span<const Answer> reference,
                                 std::span<const Answer> own, const OutputAgreement& numbers,
                                 TaskFigures drift, const TaskLimits& limits);

/// Returns whether every output that misses its limit either does so narrowly, or is a selection of boxes,
/// and has a task that can judge it.
bool is_near_miss(const Agreement& measured, const Tasks& tasks);

/// Judges anew what `measured` judged by its numbers alone. Outputs that differ in shape, type or NaN still
/// fail, and with a `doubt` nothing passes. For a near miss, outputs whose numbers agree need no more.
Agreement judge_by_task(Agreement measured, const Tasks& tasks, const TaskEvidence& evidence,
                        const TaskLimits& limits, const Doubt& doubt, bool is_for_near_miss = false);

/// Judges another version of the model, whose values may be anything, by its measured accuracy alone, and by
/// the user's limit on error if there is one.
Agreement judge_by_labels(Agreement measured, const Tasks& tasks, const Accuracy& accuracy,
                          const TaskLimits& limits, const Doubt& doubt);

}  // namespace bakeoff
