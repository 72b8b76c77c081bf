// Derives every figure and verdict of a record from its raw samples.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// Sets each row's latency, ratios, rank and break-even, and the record's warnings. It reads nothing but the
/// record, so running it on a stored one recomputes the verdict.
void conclude(Record& record);

/// What was wrong with the machine while it measured, each with what to do about it.
std::vector<std::string> warnings_for(const Record& record);

/// Of two different rows of one workload. Nothing if they never raced each other.
std::optional<Ratio> ratio_between(const Record& record, const Row& row, const Row& against);

}  // namespace bakeoff
