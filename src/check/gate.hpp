// Decides whether a candidate that computes in 8 bits may ship. docs/precision.md has the limits.
#pragma once

#include "check/accuracy.hpp"
#include "check/agreement.hpp"

namespace bakeoff {

/// MLPerf's rule: 99% of the reference's score.
inline constexpr double default_accuracy_drop = 0.01;

inline constexpr double default_task_error = 0.1;

struct Gate {
  std::optional<double> accuracy_drop;  ///< The user's, as a share of the reference's score.
  std::optional<double> error;          ///< The user's limit on relative L2 error.
  /// Below 1, every limit is that much tighter, so that what passes is likely to pass on other samples too.
  double strictness = 1;
};

/// What labels say of one output.
struct Scored {
  std::size_t output = 0;
  Accuracy accuracy;  ///< With its change.
};

/// Judges anew, by the outputs' task figures, what `measured` judged by its numbers alone. Outputs that
/// differ in shape, type or NaN still fail. With a `doubt`, nothing passes.
Agreement judge_by_task(Agreement measured, const Gate& gate, const std::optional<Scored>& scored,
                        const Doubt& doubt);

}  // namespace bakeoff
