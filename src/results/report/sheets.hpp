// These functions write records as CSV, with a line for each row.
#pragma once

#include <span>

#include "results/record/record.hpp"

namespace bakeoff {

/// Quotes a text. A spreadsheet would run one that begins like a formula, so that gets an apostrophe.
std::string csv_cell(const std::string& text);

/// The table follows RFC 4180, and is in seconds and bytes.
std::string render_csv(std::span<const Record> records);
/// The 22 columns of dl-benchmark's results, separated by semicolons.
std::string render_dl_benchmark_csv(std::span<const Record> records);

/// Returns whether one of those wrote it.
bool is_csv_report(std::string_view text);
bool is_dl_benchmark_report(std::string_view text);

}  // namespace bakeoff
