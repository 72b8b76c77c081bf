// Each of these carries out one command and returns its exit status.
#pragma once

#include "commands/settings/settings.hpp"
#include "commands/tune/tune.hpp"
#include "programs/cli/console.hpp"
#include "programs/cli/outputs.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {

int run_command(const Settings& command);
int explain_command(const Settings& command);
int race_command(const Settings& command);
int suite_command(const Settings& command);
/// This is `bakeoff run` with --out.
int run_and_ship_command(const Settings& command);
/// This is `bakeoff predict` where the source is a bundle.
int predict_bundle_command(const Settings& command);
int tune_command(const Settings& command);
int verify_command(const Settings& command);
int predict_command(const Settings& command);
int prep_command(const Settings& command);
int inspect_command(const Settings& command);
int report_command(const Settings& command);
int compare_command(const Settings& command);
int install_command(const Settings& command);
int doctor_command(const Settings& command);
int cache_command(const Settings& command);

/// Throws InputError unless the settings' outputs can be written without loss.
void require_outputs(const Settings& command);

}  // namespace bakeoff
