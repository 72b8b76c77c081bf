// Traits are what sets runs apart, besides their results.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Names and values, in the order in which to show them.
using Traits = std::vector<std::pair<std::string, std::string>>;

/// They include the versions of the runtimes whose names begin with `runtime`.
Traits machine_traits(const Record& record, const std::string& runtime = "");
/// Returns how it was run, and the state that the machine was in, coarsely enough that chance does not show.
Traits run_traits(const Record& record);

/// Each name whose values are not all the same, with each one's value.
std::vector<std::pair<std::string, std::vector<std::string>>> differing(const std::vector<Traits>& all);

}  // namespace bakeoff
