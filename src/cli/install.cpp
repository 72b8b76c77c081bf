// bakeoff install
#include "engine/install.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/text.hpp"
#include "engine/exit_code.hpp"

namespace bakeoff {

int execute(const InstallCommand& command) {
  ProgressLine progress(false);
  Context context(progress);
  const Catalog catalog(context);
  for (const auto& name : command.backends) require_installable(catalog.backend(name).manifest);
  for (const auto& name : command.backends) {
    const auto sentences = install(context, catalog, catalog.backend(name).manifest);
    progress.clear();
    for (const auto& sentence : sentences) print(printable(sentence) + '\n');
  }
  return exit_ok;
}

}  // namespace bakeoff
