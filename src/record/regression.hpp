// The gate of --max-slowdown within one run.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

struct Held {
  const Row* row = nullptr;
  const Row* baseline = nullptr;
  Ratio ratio;
  bool is_slower = false;  ///< Its whole interval lies beyond the limit.
};

/// With several sources, each row is held to the same candidate on the first. With one, to its workload's
/// first row. Pairs of which either was not timed are left out. Empty without a limit.
std::vector<Held> held_to_baselines(const Record& record);

/// Also if there is a limit and nothing could be held to it.
bool fails_gate(const Record& record);

}  // namespace bakeoff
