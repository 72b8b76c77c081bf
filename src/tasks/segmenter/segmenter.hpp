// A segmenter's answer is a class for each pixel of its map.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

Recogniser as_segmenter;

/// Throws InputError if the masks have a class that the model lacks.
std::unique_ptr<Metric> mask_metric(const TaskQuestion& question, std::size_t output);

}  // namespace bakeoff
