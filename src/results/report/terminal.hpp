// These functions show a record as tables and sentences for a terminal.
#pragma once

#include "results/report/summary.hpp"

namespace bakeoff {

/// Its last sentence answers the question. Unless the style is verbose, it is only the first screen.
std::string render_terminal(const Record& record, const Style& style);
std::string render_terminal(const Summary& summary, const Style& style);

/// The tables: times and ranks; each stage from a photo's file on; transfers and clocks on devices; what the
/// answers are worth, beside time and size; and what each candidate costs to set up.
Table results_table(const Record& record);
Table stages_table(const Record& record);
Table devices_table(const Record& record);
Table answers_table(const Record& record);
Table setup_table(const Record& record);

}  // namespace bakeoff
