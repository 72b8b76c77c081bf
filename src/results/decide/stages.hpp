// This file derives the time of each stage from the slices of rows that were timed in stages.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// The median over a slice's calls of one stage, or of "total".
double stage_median_s(const Slice& slice, const std::string& stage);

/// Sets each row's `stages`. The rows are one workload's, and each has slices with stages.
void conclude_stages(const std::vector<Row*>& rows, const Judging& judging);

}  // namespace bakeoff
