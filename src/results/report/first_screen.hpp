// The first screen has one table of what differs between the rows, and the decision.
#pragma once

#include "results/report/summary.hpp"

namespace bakeoff {

/// Its settings are left to the caller.
FirstScreen first_screen_of(const Record& record);

/// Returns the figure that ranks, with its unit. It is made to agree with the row's ratio where the two were
/// measured at different times, and then begins with "≈".
std::string ranking_figure(const Record& record, const Row& row);

/// Returns the nearest other row of its race that could be shipped, or null.
const Row* runner_up(const Record& record, const Row& shipped);

}  // namespace bakeoff
