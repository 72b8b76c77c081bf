// These functions say what a scenario asks of a worker in each slice.
#pragma once

#include "results/record/record.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

/// A sustained turn is timed in this many windows, or fewer if its calls are far apart.
inline constexpr std::size_t sustained_windows = 30;

/// Returns how many calls a slice times at least, so that a tail's calls are not mostly spent on re-warming.
std::size_t least_slice_calls(const Scenario& scenario);

struct SliceTimes {
  double call_s = 0;  ///< A lone call takes this long.
  double most_s = 0;  ///< The time limit leaves this much for a slice.
};

/// The pattern may be any but back to back. `row` holds the slices so far. Candidates that are given one
/// `seed` meet one trace.
TrafficRequest traffic_for(const Scenario& scenario, const Row& row, const SliceTimes& times,
                           std::uint64_t seed);

}  // namespace bakeoff
