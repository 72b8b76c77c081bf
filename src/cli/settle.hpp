// From parsed flags, a settings file or a suite's keys to what a run needs.
#pragma once

#include "cli/flags.hpp"

namespace bakeoff {

/// After parsing: merges the settings file in, and works out what the flags imply. Throws InputError.
void settle(CLI::App& app, RunCommand& command);
/// Throws InputError if --max-latency would bound nothing in a run.
void require_latency_bound(const RunCommand& command);

/// The keys that a suite's model may have, and what its flags come to. Throws InputError.
std::vector<std::string> suite_keys();
RunSettings parse_run(const std::vector<std::string>& flags, const std::vector<std::string>& sources);

}  // namespace bakeoff
