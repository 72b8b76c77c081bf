// Inputs reach a conversion step as files. `Step.calls` in python/bakeoff/backend.py is the other side.
#pragma once

#include "inputs/workload/feed.hpp"
#include "pipeline/plan/candidate.hpp"

namespace bakeoff {

/// Each of the candidate's inputs, as it takes them, in a scratch folder. Without `calls`, that is every
/// sample once, or else every call. The key is a hash of the values.
Artifact write_samples(Context& context, const Feed& feed, const Candidate& candidate,
                       const std::vector<std::size_t>& calls = {});

}  // namespace bakeoff
