// What a scenario asks of a worker in each slice.
#pragma once

#include "record/record.hpp"
#include "worker/protocol.hpp"

namespace bakeoff {

/// A sustained turn is timed in this many windows.
inline constexpr std::size_t sustained_windows = 30;

/// How many calls a slice times at least, so that a tail's calls are not mostly spent on re-warming.
std::size_t least_slice_calls(const Scenario& scenario);

/// For any pattern but back to back. `call_s` is a lone call's time, and `row` holds the slices so far.
/// Candidates that are given one `seed` meet one trace.
TrafficRequest traffic_for(const Scenario& scenario, const Row& row, double call_s, std::uint64_t seed);

}  // namespace bakeoff
