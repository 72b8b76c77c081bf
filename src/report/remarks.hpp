// What a report says under its tables.
#pragma once

#include "report/summary.hpp"

namespace bakeoff {

/// Faults, then doubts and warnings, then notes, then the small print.
std::vector<Remark> remarks_on(const Record& record);

}  // namespace bakeoff
