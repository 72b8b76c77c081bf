// Which of a tuning's finalists is shipped.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// Why a concluded row cannot be shipped; empty if it can.
std::string rejection(const Scenario& scenario, const Limits& limits, const Row& row);

/// The rows from the default's child down to this one.
std::vector<std::size_t> lineage(const Tuning& tuning, std::size_t row);

/// The default, unless another is shown to be faster by the margin or the default breaks a limit. Of those,
/// the one with the fewest choices that keeps up with the fastest. Nothing if all are rejected.
std::optional<std::size_t> adopt(const Record& record);

}  // namespace bakeoff
