// A detector's answer is its boxes, in the photo's own pixels.
#pragma once

#include "tasks/detector/average_precision.hpp"
#include "tasks/task/task.hpp"

namespace bakeoff {

/// Returns null unless the outputs fit a head. Throws InputError if they do not fit the one that was named.
std::unique_ptr<Task> as_detector(const TaskQuestion& question);

/// Scoring counts boxes that no application would show, since AP rewards them.
Suppression suppression_for(const Head& head, const TaskRequest& request, bool is_for_scoring);

/// The labels must be bound; see box_numbering.hpp.
std::unique_ptr<Metric> box_metric(const Labels& labels);

Boxes boxes_in(const Answer& answer);
TrueBoxes true_boxes(const Labels& labels, std::size_t sample);

}  // namespace bakeoff
