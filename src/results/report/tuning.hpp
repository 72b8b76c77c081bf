// These functions show what a tuning found, and what verifying its bundle did.
#pragma once

#include "results/record/record.hpp"
#include "results/report/findings.hpp"

namespace bakeoff {

/// Shows the search, what each choice bought, and the trade-offs. It is empty without a tuning.
Section tuning_finding(const Record& record);

/// `then` is the tuning's record, and `now` has the one row of its bundle.
std::string render_verification(const Record& then, std::size_t shipped, const Record& now,
                                const Style& style);

}  // namespace bakeoff
