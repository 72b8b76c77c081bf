// This plot sets the speed of a tuning's settings against what they lose.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Returns a card, or nothing unless the record is of a tuning that tried a lower precision.
std::string html_frontier(const Record& record);

}  // namespace bakeoff
