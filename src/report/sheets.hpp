// Records as CSV, with a line for each row.
#pragma once

#include <span>

#include "record/record.hpp"

namespace bakeoff {

/// RFC 4180, in seconds and bytes.
std::string render_csv(std::span<const Record> records);
/// The 22 columns of dl-benchmark's results, separated by semicolons.
std::string render_dl_benchmark_csv(std::span<const Record> records);

}  // namespace bakeoff
