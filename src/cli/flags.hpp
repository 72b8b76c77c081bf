// The flags of the commands that take a model and inputs.
#pragma once

#include "cli/commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace bakeoff {

inline constexpr const char* trust_help = "Load pickled modules and object arrays, which runs their code";

void add_run_flags(CLI::App& app, RunCommand& command);
/// Those that `run` has and `explain` has not.
void add_gate_and_machine_flags(CLI::App& app, RunCommand& command);
void add_suite_flags(CLI::App& app, SuiteCommand& command);
void add_report_flags(CLI::App& app, ReportCommand& command);
void add_compare_flags(CLI::App& app, CompareCommand& command);
void add_race_flags(CLI::App& app, RaceCommand& command);
void add_tune_flags(CLI::App& app, TuneCommand& command);
void add_predict_flags(CLI::App& app, PredictCommand& command);
void add_prep_flags(CLI::App& app, PrepCommand& command);

/// After parsing: merges the settings file in, and works out what the flags imply. Throws InputError.
void settle(CLI::App& app, RunCommand& command);
/// Throws InputError if --max-latency would bound nothing in a run.
void require_latency_bound(const RunCommand& command);

/// The keys that a suite's model may have, and what its flags come to. Throws InputError.
std::vector<std::string> suite_keys();
RunSettings parse_run(const std::vector<std::string>& flags, const std::vector<std::string>& sources);

}  // namespace bakeoff
