// This file writes the report as one page that needs no network.
#pragma once

#include <span>

#include "results/report/summary.hpp"

namespace bakeoff {

/// The `overview` comes first, with each record folded under it. Without one, there must be one record.
std::string render_page(const std::optional<Summary>& overview, std::span<const Record> records);
/// Returns whether render_page() wrote it.
bool is_page(std::string_view text);

}  // namespace bakeoff
