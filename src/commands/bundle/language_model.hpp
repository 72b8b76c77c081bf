// A language model is handed over as its runtime's own files, with their settings and the lines that run
// them.
#pragma once

#include "commands/bundle/write.hpp"
#include "pipeline/evaluate/generation_problem.hpp"

namespace bakeoff {

/// Writes one of the evaluation's rows to `out`. Throws Error and Interrupted, and then leaves `out` as it
/// was.
ShippedBundle publish_language_model(const GenerationProblem& problem, const Evaluation& evaluation,
                                     std::size_t row, const fs::path& out);

/// Throws InputError if the bundle holds a language model, which has no stored answers and no predictor.
void refuse_language_model(const fs::path& folder);

}  // namespace bakeoff
