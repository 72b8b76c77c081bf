// Finds the functions whose time is too good to be true.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// The same function with the same parameters in another workload; null if it was not timed there.
const Row* namesake(const Record& record, const Row& row, std::size_t workload);

/// The peak for the type that the workload computes in.
double peak_flops_per_s(const Roofline& work);

/// Why the compiler has probably removed this concluded row's work; empty if nothing says so.
std::string suspicion_of(const Record& record, const Row& row);

}  // namespace bakeoff
