// Runs the steps that look inside a candidate, and reads what they write. python/bakeoff/sources/operators.py
// and traces.py are the other side.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// These throw Fault, also if the backend has no such step. The candidate must have been converted.
std::vector<OperatorTime> profile_of(Job& job, const Candidate& candidate);
Trace trace_of(Job& job, const Candidate& candidate, const std::vector<std::size_t>& calls);

/// The first source's arithmetic and bytes, against this machine's limits. Throws Fault.
Roofline roofline_of(Job& job, const Candidate& of_first_source);

}  // namespace bakeoff
