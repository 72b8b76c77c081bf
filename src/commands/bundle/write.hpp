// This file writes a race's winner as a folder that runs without bakeoff.
#pragma once

#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

struct ShippedBundle {
  std::vector<std::string> usage;     ///< These lines of Python use it once it is installed.
  std::vector<std::string> cautions;  ///< These sentences say what it cannot do.
  TextSamples samples;                ///< See BundleSettings::samples.
  std::vector<std::string> commands;  ///< A language model has these in place of `usage`.
  fs::path folder;
};

/// Writes one of the evaluation's rows as a Python package that is named after `name`. Without
/// --keep-samples, nothing in the bundle comes from the user's samples. Throws Fault and Error.
ShippedBundle write_bundle(const ModelProblem& problem, const Evaluation& evaluation, std::size_t row,
                           const fs::path& folder, const std::string& name);

}  // namespace bakeoff
