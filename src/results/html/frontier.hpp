// This plot sets the speed of a tuning's settings against what they lose.
#pragma once

#include "results/html/plot.hpp"
#include "results/record/record.hpp"

namespace bakeoff {

/// Returns one plot, or none unless the record is of a tuning that tried a lower precision.
Plots frontier_plots(const Record& record);

}  // namespace bakeoff
