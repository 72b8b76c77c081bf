// Where a command's results go.
#pragma once

#include <map>

#include "os/files.hpp"
#include "report/summary.hpp"

namespace bakeoff {

/// Paths by the name of their flag, such as "html". "-" puts one on stdout in place of the tables.
using Outputs = std::map<std::string, std::string>;

/// Throws InputError unless each can be written without loss.
void require_outputs(const Outputs& outputs, const std::vector<fs::path>& inputs);
bool takes_stdout(const Outputs& outputs);

/// Where --json puts one of several machines' records: "out.json" becomes "out.pi.json".
fs::path record_path_for(fs::path path, const std::string& machine);

/// Writes the files and prints the report. Failing to write one does not lose the others.
/// `shows_records` is false where the overview is all that a terminal should get.
void hand_over(const Outputs& outputs, std::span<const Record> records,
               const std::optional<Summary>& overview = {}, bool shows_records = true);

/// A fault outweighs a doubt.
int worst_exit_code(std::span<const Record> records);

}  // namespace bakeoff
