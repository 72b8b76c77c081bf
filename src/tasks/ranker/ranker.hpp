// A ranker gives a pair of texts one score, of which only the order matters.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

Recogniser as_ranker;

std::unique_ptr<Metric> score_metric(const Labels& labels);

}  // namespace bakeoff
