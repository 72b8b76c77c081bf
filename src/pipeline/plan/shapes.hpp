// These functions settle whether a candidate is converted and loaded for its workload's shapes, or for any.
#pragma once

#include "pipeline/plan/candidate.hpp"

namespace bakeoff {

/// Returns whether the spec's backend can take any size, by a route that leaves the model's dimensions open.
bool can_stay_open(const Catalog& catalog, const CandidateSpec& spec, const Source& source);

/// Tells the candidate's conversion and its load which axes stay open, and drops the routes that would fix
/// those that have to. Throws Fault if the spec asks for what its backend cannot do.
void plan_shapes(const Catalog& catalog, const CandidateSpec& spec, const Workload& workload, Purpose purpose,
                 Candidate& candidate);

/// Leaves out the specs that no bundle could be made of, or only one that refuses sizes which the application
/// will send, and says so in `notes`. One whose backend was named stays, or throws InputError if it cannot
/// ship.
void keep_shippable(const Catalog& catalog, const std::vector<BackendChoice>& named, const Source& source,
                    const std::vector<Workload>& workloads, std::vector<CandidateSpec>& specs,
                    std::vector<std::string>& notes);

}  // namespace bakeoff
