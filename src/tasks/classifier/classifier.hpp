// A classifier gives a score for each class, one score for a choice of two, or scores that each stand alone.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

Recogniser as_classifier;

/// Returns the metric for labels that are classes, or sets of them. Throws InputError if they do not fit.
std::unique_ptr<Metric> class_metric(const Labels& labels);
std::unique_ptr<Metric> class_set_metric(const TaskQuestion& question, std::size_t output);

}  // namespace bakeoff
