// These functions read and write a record as JSON.
#pragma once

#include <functional>
#include <ostream>

#include "results/record/record.hpp"

namespace bakeoff {

/// Holds one row's JSON in memory at a time.
void write_json(std::ostream& out, const Record& record);
/// A record that was stored without decisions gains them. Throws InputError if it is not a record that this
/// version can read.
Record parse_record(std::string_view text);
/// Returns whether parse_record() would take it.
bool is_record(std::string_view text);
/// Passes every string of the record through `edit`, the keys of its maps too.
void edit_texts(Record& record, const std::function<void(std::string&)>& edit);
/// The JSON Schema of what write_json() writes.
std::string record_json_schema();

}  // namespace bakeoff
