// The probe calls functions on varied inputs, so that one which does not do the work cannot win.
#pragma once

#include "pipeline/evaluate/problem.hpp"

namespace bakeoff {

/// Another input that the functions' adapter can make from the given one; see its varying.py.
struct Variation {
  std::string kind;
};

/// A varied input may break a precondition, so no answer to one is held to the reference's. It only shows
/// whether a result follows its input, and whether a fresh input costs far more than a repeated one.
///
/// `candidates` are one workload's, with the reference first. Each runs in a process of its own, which is not
/// the timed one. This sets each one's `violation`, `doubt` and row's `varied`, and returns how the
/// reference's outputs move.
std::vector<Sensitivity> probe_functions(const Problem& problem, const std::vector<Candidate*>& candidates,
                                         const std::vector<Variation>& variations);

}  // namespace bakeoff
