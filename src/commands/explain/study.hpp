// These functions run the steps that look inside a candidate, and read what they write.
// python/bakeoff/sources/operators.py and traces.py are the other side.
#pragma once

#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

/// These throw Fault, also if the backend has no such step. The candidate must have been converted.
std::vector<OperatorTime> profile_of(const ModelProblem& problem, const Feed& feed,
                                     const Candidate& candidate);
Trace trace_of(const ModelProblem& problem, const Feed& feed, const Candidate& candidate,
               const std::vector<std::size_t>& calls);

/// The first source's arithmetic and bytes, against this machine's limits. Throws Fault.
Roofline roofline_of(const ModelProblem& problem, const Feed& feed, const Candidate& of_first_source);

}  // namespace bakeoff
