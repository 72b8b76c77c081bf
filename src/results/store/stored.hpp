// A stored record is migrated and checked before its first use.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Adds what an earlier release did not store. It throws InputError if the record's parts contradict each
/// other, so that no later code need check an index.
void accept_stored(Record& record);

}  // namespace bakeoff
