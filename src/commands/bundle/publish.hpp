// Publishing writes each workload's bundle, checks it, and only then puts the whole folder in place.
#pragma once

#include "commands/bundle/write.hpp"

namespace bakeoff {

/// This row of an evaluation is to be shipped.
struct Winner {
  const Evaluation* evaluation = nullptr;
  std::size_t row = 0;
};

/// Several winners each get a subfolder. Throws Fault, Error and Interrupted, and then leaves `out` as it
/// was.
std::vector<ShippedBundle> publish(const ModelProblem& problem, const std::vector<Winner>& winners,
                                   const fs::path& out);

/// Makes the settings those of a run that ends in a bundle. Throws InputError if they cannot be, or if `out`
/// holds anything that would be lost.
void aim_at_bundle(RunSettings& settings, const fs::path& out);

}  // namespace bakeoff
