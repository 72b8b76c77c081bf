// This file writes a summary as GitHub's Markdown, for a pull request or a job's page.
#pragma once

#include "results/report/summary.hpp"

namespace bakeoff {

/// The table must have a column.
std::string markdown_table(const Table& table);
std::string render_markdown(const Summary& summary);
/// Returns whether render_markdown() wrote it.
bool is_markdown_report(std::string_view text);

}  // namespace bakeoff
