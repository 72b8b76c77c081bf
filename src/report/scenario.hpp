// Words for a scenario and its figures.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

std::string format_rate(double per_s);  ///< "12.3", "4,560".

/// For the heading: "paced at 30 a second". Empty for the median of calls back to back.
std::string scenario_label(const Scenario& scenario);
/// How to read its figures. Empty where the label is.
std::string scenario_note(const Scenario& scenario);

/// A timed row's figure by the goal: "12.0 ms a call", "830 samples a second".
std::string goal_figure(const Scenario& scenario, const Row& row);
/// What to know before shipping it under this load, with a space before. Mostly empty.
std::string load_caveat(const Scenario& scenario, const Row& row);

}  // namespace bakeoff
