// Where one function overtakes another, as a size or a parameter grows.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// The log of its time over the other's, if the gap is shown; else 0. Either may be null.
double shown_gap(const Record& record, const Row* row, const Row* other);

/// Only what the intervals show. Empty for a record of models.
std::vector<std::string> crossover_sentences(const Record& record);

/// What the shares of the peak are of. Empty if no work was declared.
std::string limits_note(const Record& record);

}  // namespace bakeoff
