// A program that starts bakeoff may name a file in BAKEOFF_ERROR_FILE, and then gets the error there as JSON,
// in place of on stderr. python/bakeoff/_driver.py and a suite's Slurm jobs do so.
#pragma once

#include "base/os/files.hpp"

namespace bakeoff {

inline constexpr const char* error_file_variable = "BAKEOFF_ERROR_FILE";

/// Returns false if the file cannot be written.
bool write_error_file(const fs::path& path, const std::string& message);

/// Returns the message, or nothing if the text is not that of an error file.
std::optional<std::string> parse_error_file(std::string_view text);

}  // namespace bakeoff
