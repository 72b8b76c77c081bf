// A tuning for another machine converts and repairs here, and checks and races there.
#pragma once

#include "commands/remote/ssh.hpp"

namespace bakeoff {

/// Asks the machine that --on names about itself. Throws InputError for a wrong call, and Error.
FarEnd meet_for_tuning(Context& context, const Settings& settings);

/// Races the specs there, and returns them as they were built here. See pack_race() for the arguments.
Evaluation evaluate_at(const FarEnd& far, Settings settings, const ModelProblem& problem,
                       Evaluator& evaluator, const std::vector<CandidateSpec>& specs, const RaceRules& rules);

}  // namespace bakeoff
