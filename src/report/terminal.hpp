// The record as tables and sentences for a terminal.
#pragma once

#include "record/record.hpp"
#include "report/table.hpp"

namespace bakeoff {

/// Its last sentence answers the question.
std::string render_terminal(const Record& record, const Style& style);

/// The two tables: times and ranks; and what each candidate costs to set up.
Table results_table(const Record& record);
Table setup_table(const Record& record);

}  // namespace bakeoff
