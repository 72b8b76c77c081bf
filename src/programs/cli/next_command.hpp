// This file suggests what to type after a run.
#pragma once

#include "commands/settings/settings.hpp"
#include "pipeline/catalog/catalog.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

struct NextCommand {
  std::string purpose;
  std::vector<std::string> arguments;  ///< Each is an operand, or a flag with its value, quoted for a shell.
};

/// `settings` are those of the command `which` that made the record. Nothing may be worth suggesting.
std::optional<NextCommand> next_command(Commands which, const Settings& settings, const Record& record,
                                        const Catalog& catalog);
/// A long command is continued with backslashes, so that it can be pasted.
std::string render_next(const NextCommand& next, const Style& style);

}  // namespace bakeoff
