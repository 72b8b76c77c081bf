// These functions recognise a segmenter's class map, store it in runs, and score it.
#pragma once

#include "inputs/image/class_map.hpp"
#include "tasks/task/task.hpp"

namespace bakeoff {

/// The answer has each run of one class as that class and the run's length.
Answer runs_in(const MapLayout& layout, const Tensor& output);
std::vector<int> cells_of(const Answer& runs);

/// Returns nothing unless the output has two axes in the proportions of the model's input.
std::optional<MapLayout> map_layout(const TaskQuestion& question, std::size_t output);

/// This counts one class's pixels in a sample.
struct Overlap {
  double shared = 0, wanted = 0, given = 0;
};
using Overlaps = std::map<int, Overlap>;

/// Gives the mean IoU over the `classes`, the share of right pixels, and then each of those classes' IoU.
Statistic iou_statistic(std::vector<Overlaps> samples, std::vector<int> classes);

}  // namespace bakeoff
