// Derives the stages' times from the slices of a workload that was fed photos.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// The median over a slice's calls of one stage, or of "total".
double stage_median_s(const Slice& slice, const std::string& stage);

/// Sets each row's `stages`. The rows are one workload's, and each has slices with stages.
void conclude_stages(const std::vector<Row*>& rows, const Judging& judging);

}  // namespace bakeoff
