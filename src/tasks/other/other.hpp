// An output whose meaning is not known is judged by how far its values drift.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

/// It takes any output.
Recogniser as_other;

/// Holds what a DriftMeter has measured to its limits.
void hold_values(AnswerComparison& comparison);

/// Returns 1 less `slack`. The slack grows with the square of --tolerance, as a cosine's loss does with the
/// error.
double cosine_limit(const TaskLimits& limits, double slack);
inline constexpr double centred_cosine_slack = 0.05;

}  // namespace bakeoff
