// A comparison sets separate runs side by side, and its gate holds the later ones to the first.
#pragma once

#include "results/compare/pairing.hpp"
#include "results/decide/ci_gate.hpp"
#include "results/report/summary.hpp"

namespace bakeoff {

struct CompareSettings {
  /// How far chance moves the ratio of two runs that were not interleaved, 19 times in 20. docs/benchmarks.md
  /// has its measurement.
  double run_noise = 0.25;
  GateLimits gate;
  /// With this, answers may change where labels show that they are as good.
  std::optional<double> max_accuracy_drop;
};

struct Compared {
  Summary summary;
  GateResult gate = GateResult::passes;
};

/// The first run is the baseline.
Compared compare_runs(const std::vector<NamedRun>& runs, const CompareSettings& settings);

}  // namespace bakeoff
