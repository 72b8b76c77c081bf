// bakeoff report
#include <unistd.h>

#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "engine/exit_code.hpp"
#include "os/files.hpp"
#include "record/conclude.hpp"
#include "report/terminal.hpp"

namespace bakeoff {
namespace {

Record read_record(const std::string& path) {
  std::optional<MappedFile> file;
  std::ostringstream piped;
  if (path == "-") {
    piped << std::cin.rdbuf();
  } else {
    file.emplace(path);
  }
  try {
    return parse_record(file ? file->text() : piped.view());
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path, error.what());
  }
}

bool same_verdict(const Row& stored, const Row& fresh) {
  const auto close = [](double left, double right) {
    return std::abs(left - right) <= 1e-9 * std::abs(right);
  };
  const Ratio before = stored.ratio.value_or(Ratio{});
  const Ratio after = fresh.ratio.value_or(Ratio{});
  return stored.rank == fresh.rank && close(before.value, after.value) && close(before.low, after.low) &&
         close(before.high, after.high) &&
         close(stored.latency.value_or(Latency{}).median_s, fresh.latency.value_or(Latency{}).median_s);
}

}  // namespace

int execute(const ReportCommand& command) {
  int status = exit_ok;
  for (const auto& path : command.records) {
    Record record = read_record(path);
    if (command.recompute) {
      const auto stored = record.results;
      const auto winner = record.tuning.value_or(Tuning{}).winner;
      conclude(record);
      if (record.tuning && record.tuning->winner != winner) {
        record.warnings.emplace_back("The stored winner does not follow from the samples.");
        status = exit_fault;
      }
      for (std::size_t row = 0; row < stored.size(); ++row) {
        if (same_verdict(stored[row], record.results[row])) continue;
        record.warnings.push_back(
            fmt::format("The stored figures of {} at batch {} do not follow from its samples.",
                        stored[row].name, stored[row].batch));
        status = exit_fault;
      }
      record.notes.emplace_back("Times, ratios and ranks were recomputed from the raw samples.");
    }
    print((&path == command.records.data() ? "" : "\n") + render_terminal(record, style_for(STDOUT_FILENO)));
  }
  return status;
}

}  // namespace bakeoff
