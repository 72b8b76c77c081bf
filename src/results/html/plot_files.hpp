// This file turns each plot of a page into an SVG file.
#pragma once

#include <span>

#include "results/report/summary.hpp"

namespace bakeoff {

/// Returns each file's text by its name, which has no folder.
std::map<std::string, std::string> plot_files(const std::optional<Summary>& overview,
                                              std::span<const Record> records);

}  // namespace bakeoff
