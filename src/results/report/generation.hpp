// These tables report on language models.
#pragma once

#include "results/report/row_table.hpp"

namespace bakeoff {

/// Adds the time to the first token and the tokens a second, each with how far its interval reaches.
void add_token_speeds(RowTable& rows);

void add_bits_per_weight(RowTable& rows);

/// It has each row's speeds, what it really computes, and its memory.
Table generation_table(const Record& record);

Table continuations_table(const Record& record);

}  // namespace bakeoff
