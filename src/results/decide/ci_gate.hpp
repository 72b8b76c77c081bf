// This is the gate for CI within one run. It passes only what the run has shown.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Each result is graver than the one before.
enum class GateResult { passes, inconclusive, fails };

struct GateFinding {
  GateResult result = GateResult::passes;
  std::string text;
};

struct GateVerdict {
  GateResult result = GateResult::passes;
  /// They say what failed or is open, and end in the verdict. Without limits there are none.
  std::vector<std::string> sentences;
};

/// With several sources, the baseline is the same candidate on the first. With one, it is the workload's
/// first row. It is null for such a row itself, and if no limit needs a baseline. `row` is one of `rows`.
const Row* baseline_of(const Method& method, const std::vector<Row>& rows, const Row& row);

/// Returns where a figure's interval lies: within the limit, around it or beyond it.
GateResult held_to(double limit, double low, double high);

/// Holds a timed row to the limits on latency and memory. `baseline` may be null. Each text is a predicate,
/// such as "needs 2 GB, over …".
std::vector<GateFinding> check_limits(const GateLimits& limits, const Method& method, const Row& row,
                                      const Row* baseline);

/// Returns the least --max-slowdown that a ratio with this upper end passes, as a sentence, if there is one.
std::string vouched_limit(double high);

GateVerdict judge_gate(const Record& record);

}  // namespace bakeoff
