// This file finds the functions whose time is too good to be true.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// The same function with the same parameters in another workload; null if it was not timed there.
const Row* namesake(const Record& record, const Row& row, std::size_t workload);

/// The peak for the type that the workload computes in.
double peak_flops_per_s(const Roofline& work);

/// Sets the `suspicion` of each concluded row that probably does not do its work inside the clock.
void mark_suspicions(Record& record);

}  // namespace bakeoff
