// The flags of the commands that take a model and inputs.
#pragma once

#include "cli/commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace bakeoff {

inline constexpr const char* trust_help = "Load pickled modules and object arrays, which runs their code";

void add_run_flags(CLI::App& app, RunCommand& command);
void add_race_flags(CLI::App& app, RaceCommand& command);
void add_tune_flags(CLI::App& app, TuneCommand& command);
void add_predict_flags(CLI::App& app, PredictCommand& command);
void add_prep_flags(CLI::App& app, PrepCommand& command);

/// After parsing: merges the settings file in, and works out what the flags imply. Throws InputError.
void settle(CLI::App& app, RunCommand& command);

}  // namespace bakeoff
