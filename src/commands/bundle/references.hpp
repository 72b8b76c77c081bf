// A bundle stores a few calls with its model's answers, by which it can be checked anywhere.
#pragma once

#include "commands/bundle/settings.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

/// Writes the folder "reference", and adds its calls, its samples and the model's outputs to the settings.
/// The calls are made up unless the user wants to keep samples. Throws Fault and Error.
void write_references(const ModelProblem& problem, Candidate winner, bool holds_out, const fs::path& folder,
                      BundleSettings& settings);

}  // namespace bakeoff
