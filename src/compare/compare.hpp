// Separate runs side by side, and the gate that holds the later ones to the first.
#pragma once

#include "compare/pairing.hpp"
#include "report/summary.hpp"

namespace bakeoff {

struct CompareSettings {
  double run_noise = 0.25;                  ///< See ratio_across(). docs/benchmarks.md has its measurement.
  std::optional<double> max_slowdown;       ///< Turns the gate on.
  std::optional<double> max_accuracy_drop;  ///< Lets answers change where labels show that they are as good.
};

enum class GateResult { passes, fails, inconclusive };

struct Compared {
  Summary summary;
  GateResult gate = GateResult::passes;
};

/// The first run is the baseline.
Compared compare_runs(const std::vector<NamedRun>& runs, const CompareSettings& settings);

}  // namespace bakeoff
