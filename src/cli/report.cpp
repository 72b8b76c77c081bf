// bakeoff report, and bakeoff compare
#include <algorithm>
#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "core/error.hpp"
#include "engine/exit_code.hpp"
#include "record/conclude.hpp"
#include "suite/suite.hpp"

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

/// Each path is a record, "-", or a folder of records.
std::vector<fs::path> record_files(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  for (const auto& path : paths) {
    std::error_code ignored;
    const auto own =
        path != "-" && fs::is_directory(path, ignored) ? records_in(path) : std::vector<fs::path>{path};
    if (own.empty()) throw InputError("cannot use {}: it is a folder without records of its last run", path);
    files.insert(files.end(), own.begin(), own.end());
  }
  return files;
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
  require_outputs(command.outputs, record_files(command.records));
  std::vector<Record> records;
  for (const auto& file : record_files(command.records)) records.push_back(read_record(file));
  for (Record& record : records) {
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
  }
  hand_over(command.outputs, records);
  return status;
}

int execute(const CompareCommand& command) {
  if (command.runs.size() < 2) throw InputError("compare needs two runs or more; `bakeoff report` shows one");
  if (command.settings.max_accuracy_drop && !command.settings.max_slowdown)
    throw InputError("--max-accuracy-drop is for the gate; add --max-slowdown");
  require_outputs(command.outputs, record_files(command.runs));
  std::vector<Record> records;
  std::vector<std::size_t> ends;
  for (const auto& path : command.runs) {
    const auto files = record_files({path});
    if (files.front().parent_path() != files.back().parent_path())
      throw InputError("{} holds the runs of several machines; name one, such as {}", path,
                       files.front().parent_path().string());
    for (const auto& file : files) records.push_back(read_record(file));
    ends.push_back(records.size());
  }
  // Each goes by its file's name, unless two have the same.
  const auto short_name = [](const fs::path& path) {
    return (path.has_filename() ? path : path.parent_path()).stem().string();
  };
  std::vector<NamedRun> runs;
  for (std::size_t index = 0, start = 0; index < ends.size(); start = ends[index++]) {
    const std::string& path = command.runs[index];
    std::string name =
        std::ranges::count(command.runs, short_name(path), short_name) > 1 ? path : short_name(path);
    if (std::ranges::count(runs, name, &NamedRun::name) > 0) name += fmt::format(" #{}", index + 1);
    runs.push_back({name, std::span(records).subspan(start, ends[index] - start)});
    for (std::size_t record = start; record < ends[index]; ++record) records[record].on = name;
  }
  const Compared compared = compare_runs(runs, command.settings);
  hand_over(command.outputs, records, compared.summary, false);
  return compared.gate == GateResult::passes  ? exit_ok
         : compared.gate == GateResult::fails ? exit_fault
                                              : exit_inconclusive;
}

}  // namespace bakeoff
