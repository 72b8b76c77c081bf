// What a model's description says about how its answers are to be judged.
#pragma once

#include "check/agreement.hpp"
#include "data/workload.hpp"

namespace bakeoff {

AnswerCheck answer_check_for(const ModelDescription& model, const Workload& workload,
                             const Tolerance& tolerance);

/// The positions of the outputs whose axis 0 is declared to be the inputs' batch axis.
std::vector<std::size_t> batched_outputs(const ModelDescription& model, const Workload& workload);

}  // namespace bakeoff
