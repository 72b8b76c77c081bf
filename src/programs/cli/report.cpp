// `bakeoff report` and `bakeoff compare` show stored records.
#include <algorithm>
#include <iostream>
#include <sstream>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "base/os/encoding.hpp"
#include "commands/suite/suite.hpp"
#include "programs/cli/commands.hpp"
#include "results/compare/compare.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/exit_code.hpp"
#include "results/store/json.hpp"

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
    return parse_record(decode_text(file ? file->text() : piped.view()));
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
    append(files, own);
  }
  return files;
}

/// A row lacks some of these, by its scenario or by the release that stored it.
std::vector<std::optional<double>> derived_figures(const Row& row) {
  const Latency latency = row.latency.value_or(Latency{});
  const Ratio ratio = row.ratio.value_or(Ratio{});
  std::vector<std::optional<double>> figures{
      ratio.value,   ratio.low,      ratio.high,    latency.median_s, latency.per_sample_s,
      latency.min_s, latency.mean_s, latency.p90_s, latency.p99_s};
  for (const auto& other : {row.versus_best, row.end_to_end})
    figures.push_back(other ? std::optional(other->value) : std::nullopt);
  if (row.generation)
    append(figures, std::array{row.generation->first_token_s, row.generation->tokens_per_s});
  return figures;
}

bool same_verdict(const Row& stored, const Row& fresh) {
  // A row that was left unresolved contradicts no rank, and the first release left some clear losers so.
  const bool is_ranked_alike =
      stored.rank == fresh.rank || (stored.rank == Rank::unresolved && fresh.rank == Rank::slower);
  const auto follows = [](std::optional<double> before, std::optional<double> after) {
    return !before || (after && std::abs(*before - *after) <= 1e-9 * std::abs(*after));
  };
  return is_ranked_alike && std::ranges::equal(derived_figures(stored), derived_figures(fresh), follows);
}

}  // namespace

int report_command(const Settings& command) {
  int status = exit_ok;
  const auto files = record_files(command.operands);
  require_outputs(command.outputs, files);
  if (command.outputs.contains("json") && files.size() > 1)
    throw InputError("--json holds one record; give it only one");
  std::vector<Record> records = mapped(files, read_record);
  for (Record& record : records) {
    if (command.recomputes) {
      const auto stored = record.results;
      const auto decisions = record.decisions;
      const auto winner = record.tuning.value_or(Tuning{}).winner;
      conclude(record);
      if (!std::ranges::equal(decisions, record.decisions, {}, &Decision::ship, &Decision::ship) ||
          winner != record.tuning.value_or(Tuning{}).winner) {
        record.warnings.emplace_back("The stored decision does not follow from the samples.");
        status = exit_fault;
      }
      for (std::size_t row = 0; row < stored.size(); ++row) {
        if (same_verdict(stored[row], record.results[row])) continue;
        record.warnings.push_back(
            fmt::format("The stored figures of {} at batch {} do not follow from its samples.",
                        stored[row].name, stored[row].batch));
        status = exit_fault;
      }
      record.notes.emplace_back("Times, ratios, ranks and decisions were recomputed from the raw samples.");
    }
  }
  const auto unfinished = std::ranges::find_if(command.operands, is_unfinished_suite);
  std::optional<Summary> overview;
  if (unfinished != command.operands.end() && !command.outputs.contains("json")) {
    overview = summarise_suite(records);
    overview->tone = Tone::warning;
    overview->verdict = {
        fmt::format("The suite in {} is unfinished, and these are only its runs so far.", *unfinished)};
  }
  hand_over(command, records, overview);
  const bool is_whole =
      unfinished == command.operands.end() && std::ranges::none_of(records, &Record::interrupted);
  return status == exit_ok && !is_whole ? exit_inconclusive : status;
}

int compare_command(const Settings& command) {
  if (command.operands.size() < 2)
    throw InputError("compare needs two runs or more; `bakeoff report` shows one");
  if (command.run.max_accuracy_drop && !command.run.gate.any())
    throw InputError("--max-accuracy-drop is for the gate; add --max-slowdown");
  require_outputs(command.outputs, record_files(command.operands));
  std::vector<Record> records;
  std::vector<std::size_t> ends;
  for (const auto& path : command.operands) {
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
    const std::string& path = command.operands[index];
    std::string name =
        std::ranges::count(command.operands, short_name(path), short_name) > 1 ? path : short_name(path);
    if (contains(runs, name, &NamedRun::name)) name += fmt::format(" #{}", index + 1);
    runs.push_back({name, std::span(records).subspan(start, ends[index] - start), is_unfinished_suite(path)});
    for (std::size_t record = start; record < ends[index]; ++record) records[record].on = name;
  }
  const Compared compared = compare_runs(runs, {command.run_noise.value_or(CompareSettings{}.run_noise),
                                                command.run.gate, command.run.max_accuracy_drop});
  hand_over(command, records, compared.summary, false);
  return compared.gate == GateResult::passes  ? exit_ok
         : compared.gate == GateResult::fails ? exit_fault
                                              : exit_inconclusive;
}

}  // namespace bakeoff
