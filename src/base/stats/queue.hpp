// These functions estimate how much load a server holds, from calls that were measured near that load.
#pragma once

#include <cstddef>
#include <span>

namespace bakeoff {

struct Query {
  double gap = 0;     ///< The time since the query before, in mean gaps.
  double busy_s = 0;  ///< The time from when a lane could have taken it, with waking up and without queueing.
};

/// Returns the calls a second with no lane ever idle.
double capacity(std::span<const Query> queries, std::size_t lanes);

/// The highest rate at which 99% of these queries, served first come first served, end within `bound_s` of
/// their arrival. At the rate that they were measured at, the replay gives the measured latencies. It is at
/// most the capacity, and 0 if no rate will do.
double held_rate(std::span<const Query> queries, std::size_t lanes, double bound_s);

}  // namespace bakeoff
