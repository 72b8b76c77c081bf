// bakeoff tune, and bakeoff verify
#include "tune/tune.hpp"

#include <unistd.h>

#include <iostream>

#include "bundle/verify.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "engine/exit_code.hpp"
#include "report/terminal.hpp"
#include "report/tuning.hpp"

namespace bakeoff {

int execute(const TuneCommand& command) {
  if (command.out.empty()) throw InputError("--out DIR is required; see `bakeoff tune --help`");
  const RunCommand& run = command.run;
  TuneSettings settings{run.settings, command.limits, command.host, command.out};
  if (!run.settings.scenario.p99_bound_s) settings.limits.latency_s = run.scenario.max_latency_s;
  settings.is_single = run.outputs.contains("json");
  require_outputs(run);
  ProgressLine progress(run.quiet);
  Context context(progress);
  const Catalog catalog(context);
  const Tuned tuned = tune(context, catalog, settings);
  progress.clear();

  const Style style = style_for(STDOUT_FILENO);
  hand_over(run.outputs, tuned.records);
  if (!tuned.failure.empty()) print_error(tuned.failure);
  if (tuned.exit_code == exit_ok && !takes_stdout(run.outputs))
    print(style.paragraph("", fmt::format("The bundle is in {0}. To check it anywhere: bakeoff verify {0}",
                                          shell_word(command.out))));
  return tuned.exit_code;
}

int execute(const VerifyCommand& command) {
  const std::vector<fs::path> parts = check_files(command.folder);
  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);

  int status = exit_ok;
  for (const fs::path& part : parts) {
    const Verification verification = verify(context, catalog, part);
    progress.clear();
    print((&part == parts.data() ? "" : "\n") +
          render_verification(verification.then, verification.now, style_for(STDOUT_FILENO)));
    if (verification.now.interrupted) return verification.now.exit_code;
    if (verification.now.exit_code != exit_ok) status = exit_fault;
  }
  return status;
}

}  // namespace bakeoff
