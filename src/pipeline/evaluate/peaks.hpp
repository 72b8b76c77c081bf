// This file runs the program that measures the machine's peak arithmetic and bandwidth.
#pragma once

#include "pipeline/evaluate/problem.hpp"

namespace bakeoff {

/// Returns one peak for each working set. Throws Fault.
std::vector<Peak> measure_peaks(const Problem& problem, int threads,
                                const std::vector<std::uint64_t>& working_bytes);

}  // namespace bakeoff
