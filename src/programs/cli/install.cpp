// `bakeoff install` sets up a backend's environment.
#include "pipeline/convert/install.hpp"

#include "base/core/text.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {

int install_command(const Settings& command) {
  ProgressLine progress(false);
  Engine engine(progress);
  for (const auto& name : command.operands) require_installable(engine.catalog, name);
  for (const auto& name : command.operands) {
    const auto sentences = install(engine, name);
    progress.clear();
    for (const auto& sentence : sentences) print(printable(sentence) + '\n');
  }
  return exit_ok;
}

}  // namespace bakeoff
