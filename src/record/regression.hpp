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

/// With several sources, the same candidate on the first. With one, its workload's first row. Null for such a
/// row itself, and without a limit. `row` is one of `rows`.
const Row* baseline_of(const Method& method, const std::vector<Row>& rows, const Row& row);

/// Pairs of which either was not timed are left out.
std::vector<Held> held_to_baselines(const Record& record);

/// Whether a row did not run though its baseline did.
bool has_lost_row(const Record& record);

/// Also if there is a limit and nothing could be held to it.
bool fails_gate(const Record& record);

}  // namespace bakeoff
