// `bakeoff tune` makes a bundle, and `bakeoff verify` checks one.
#include "commands/tune/tune.hpp"

#include <unistd.h>

#include <iostream>

#include "base/core/text.hpp"
#include "commands/bundle/language_model.hpp"
#include "commands/bundle/verify.hpp"
#include "commands/tune/elsewhere.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"
#include "results/report/tuning.hpp"

namespace bakeoff {

namespace {

std::string usage_of(const Settings& command, const std::vector<ShippedBundle>& bundles, const Style& style) {
  if (const auto& commands = bundles.front().commands; !commands.empty()) {
    std::string text =
        style.paragraph("", fmt::format("The model is in {}. To run it:", shell_word(command.out)));
    for (const std::string& line : commands) text += "    " + style.paint(line, Tone::strong) + '\n';
    return text;
  }
  std::string text = style.paragraph(
      "",
      fmt::format("The bundle is in {0}. To check it anywhere: bakeoff verify {0}", shell_word(command.out)));
  const ShippedBundle& first = bundles.front();
  // Without a slash, pip would look for a package of that name.
  const fs::path folder = first.folder.is_absolute() || first.folder.string().starts_with("./")
                              ? first.folder
                              : "." / first.folder;
  text += style.paragraph("", fmt::format("To use {}, run `pip install {}`, and then:",
                                          bundles.size() > 1 ? "its first part" : "it", shell_word(folder)));
  for (const std::string& line : first.usage) text += "    " + style.paint(line, Tone::strong) + '\n';
  for (const std::string& caution : first.cautions) text += style.paragraph("! ", caution, Tone::warning);
  return text;
}

int report_bundles(const Settings& command, const Tuned& tuned) {
  hand_over(command, tuned.records);
  if (!tuned.failure.empty()) print_error(tuned.failure);
  if (!tuned.bundles.empty() && !takes_stdout(command.outputs))
    print(usage_of(command, tuned.bundles, style_for(STDOUT_FILENO, command.verbose)));
  return tuned.exit_code;
}

}  // namespace

int run_and_ship_command(const Settings& command) {
  require_outputs(command);
  ProgressLine progress(command.quiet);
  Engine engine(progress);
  const Tuned ran = run_and_ship(engine, command);
  progress.clear();
  return report_bundles(command, ran);
}

int tune_command(const Settings& command) {
  require_outputs(command);
  ProgressLine progress(command.quiet);
  std::optional<FarEnd> far;
  if (!command.on.empty()) {
    Context here(progress);
    far = meet_for_tuning(here, command);
  }
  Engine engine(progress, {.machine = far ? std::optional(far->machine) : std::nullopt});
  const Tuned tuned = tune(engine, command, far);
  progress.clear();
  return report_bundles(command, tuned);
}

int verify_command(const Settings& command) {
  const std::vector<fs::path> parts = check_files(command.operands.front());
  refuse_language_model(command.operands.front());
  ProgressLine progress(command.quiet);
  Engine engine(progress);

  int status = exit_ok;
  for (const fs::path& part : parts) {
    const Verification verification = verify(engine, part);
    progress.clear();
    print((&part == parts.data() ? "" : "\n") + render_verification(verification.then, verification.row,
                                                                    verification.now,
                                                                    style_for(STDOUT_FILENO)));
    if (verification.now.interrupted) return verification.now.exit_code;
    if (verification.now.exit_code != exit_ok) status = exit_fault;
  }
  return status;
}

}  // namespace bakeoff
