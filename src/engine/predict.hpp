// Has each candidate answer each photo once. Nothing is compared or timed.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// `outputs` are one photo's part of a call's, wherever their axis 0 is the batch.
using TakeAnswer = std::function<void(const Row& row, const std::string& file, const Tensors& outputs)>;

/// The rows that gave no answers have their status and reason.
std::vector<Row> predict(Job& job, const TakeAnswer& take);

}  // namespace bakeoff
