// This is the one place that says what to ship.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Returns one decision for each workload and, if there are several, a last one for them all. A tuning has
/// just one. It reads nothing but the record, whose rows must be concluded.
std::vector<Decision> decide(const Record& record);

}  // namespace bakeoff
