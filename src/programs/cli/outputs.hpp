// These functions write a command's results to where its flags say.
#pragma once

#include "base/os/files.hpp"
#include "commands/settings/settings.hpp"
#include "results/report/summary.hpp"

namespace bakeoff {

/// Throws InputError unless each can be written without loss.
void require_outputs(const StringMap& outputs, const std::vector<fs::path>& inputs);
bool takes_stdout(const StringMap& outputs);

/// Returns where --json puts one of several machines' records: "out.json" becomes "out.pi.json".
fs::path record_path_for(fs::path path, const std::string& machine);

/// Writes the files and prints the report. Failing to write one does not lose the others.
/// `shows_records` is false where the overview is all that a terminal should get.
void hand_over(const Settings& command, std::span<const Record> records,
               const std::optional<Summary>& overview = {}, bool shows_records = true);

/// A fault outweighs a doubt.
int worst_exit_code(std::span<const Record> records);

}  // namespace bakeoff
