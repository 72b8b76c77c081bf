// These functions say what a scenario asks of a worker in each slice.
#pragma once

#include "results/record/record.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

/// A sustained turn is timed in this many windows, or fewer if its calls are far apart.
inline constexpr std::size_t sustained_windows = 30;

/// Returns how many calls a slice times at least, so that a tail's calls are not mostly spent on re-warming.
std::size_t least_slice_calls(const Scenario& scenario);

/// The pattern may be any but back to back. `row` holds the slices so far. A lone call takes `call_s`, and
/// the time limit leaves `most_slice_s` for a slice. Candidates that are given one `seed` meet one trace.
TrafficRequest traffic_for(const Scenario& scenario, const Row& row, double call_s, double most_slice_s,
                           std::uint64_t seed);

}  // namespace bakeoff
