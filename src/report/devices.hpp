// Sentences on accelerators.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// Where each device's best row overtakes the CPU's, as far as the intervals show.
std::vector<std::string> overtaking_sentences(const Record& record);

/// Which hardware each device is, and what the table's figures mean. Empty if no row ran on one.
std::string devices_note(const Record& record);

}  // namespace bakeoff
