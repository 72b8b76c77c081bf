// Remarks are what a report says under its tables.
#pragma once

#include "results/report/summary.hpp"

namespace bakeoff {

/// Faults come first, then doubts and warnings, then notes, and then the small print.
std::vector<Remark> remarks_on(const Record& record);

}  // namespace bakeoff
