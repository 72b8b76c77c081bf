// The flags of the commands that take a model and inputs.
#pragma once

#include "cli/commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace bakeoff {

inline constexpr const char* trust_help = "Load pickled modules and object arrays, which runs their code";

void add_run_flags(CLI::App& app, RunCommand& command);
void add_explain_flags(CLI::App& app, RunCommand& command);
/// Those that `run` has and `explain` has not.
void add_gate_and_machine_flags(CLI::App& app, RunCommand& command);
void add_suite_flags(CLI::App& app, SuiteCommand& command);
void add_report_flags(CLI::App& app, ReportCommand& command);
void add_compare_flags(CLI::App& app, CompareCommand& command);
void add_race_flags(CLI::App& app, RaceCommand& command);
void add_tune_flags(CLI::App& app, TuneCommand& command);
void add_predict_flags(CLI::App& app, PredictCommand& command);
void add_prep_flags(CLI::App& app, PrepCommand& command);

}  // namespace bakeoff
