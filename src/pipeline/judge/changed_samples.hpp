// This file finds the samples whose answers have changed most, and shows both answers.
#pragma once

#include "inputs/image/drawing.hpp"
#include "tasks/task/task.hpp"

namespace bakeoff {

std::vector<ChangedSample> changed_samples(const Task& task, const Given& given, const Answers& reference,
                                           const Answers& own);

/// Returns the sample's photo with the prediction's boxes or mask on it. Throws InputError.
Drawing drawing_of(const Given& given, std::size_t sample, const Prediction& prediction, int longest_side);

}  // namespace bakeoff
