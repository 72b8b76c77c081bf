// What a tuning found, and what verifying its bundle did.
#pragma once

#include "record/record.hpp"
#include "report/table.hpp"

namespace bakeoff {

/// For a record that has a tuning: the search, what each choice bought, and the trade-offs.
std::string render_tuning(const Record& record, const Style& style);
std::string tuning_verdict(const Record& record);

/// `then` is the tuning's record, and `now` has the one row of its bundle.
std::string render_verification(const Record& then, const Record& now, const Style& style);

}  // namespace bakeoff
