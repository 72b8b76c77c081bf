// Where one function overtakes another, as a size or a parameter grows.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// Only what the intervals show. Empty for a record of models.
std::vector<std::string> crossover_sentences(const Record& record);

/// What the shares of the peak are of. Empty if no work was declared.
std::string limits_note(const Record& record);

}  // namespace bakeoff
