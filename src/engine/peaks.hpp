// Runs the probe of this machine's limits.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// One for each working set. Throws Fault.
std::vector<Peak> measure_peaks(Job& job, int threads, const std::vector<std::uint64_t>& working_bytes);

}  // namespace bakeoff
