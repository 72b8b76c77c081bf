// This file writes records in the Trace Event Format, which Perfetto opens.
#pragma once

#include <span>

#include "results/record/record.hpp"

namespace bakeoff {

/// A process for each record, a track for each row with a span for each slice, and a counter of its median.
std::string render_trace(std::span<const Record> records);
/// Returns whether render_trace() wrote it.
bool is_trace(std::string_view text);

}  // namespace bakeoff
