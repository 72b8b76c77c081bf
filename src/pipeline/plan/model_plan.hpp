// This turns specs of models into candidates, and decides which of them can be tried at all.
#pragma once

#include "pipeline/plan/candidate.hpp"

namespace bakeoff {

/// The plan's conversions have no samples yet.
Plan plan_models(Engine& engine, const RunSettings& settings, const std::vector<Source>& sources,
                 const Inputs& inputs, const std::vector<CandidateSpec>& specs);

}  // namespace bakeoff
