// `bakeoff suite` names the runs of a file, and reports them together.
#include "commands/suite/suite.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "commands/settings/file.hpp"
#include "commands/suite/dl_benchmark.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/compare/compare.hpp"
#include "results/decide/exit_code.hpp"
#include "results/html/page.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_runs = 1000, max_xml_bytes = 16 << 20;

std::vector<SuiteRun> runs_in(const fs::path& path, const Catalog& catalog) {
  if (lower_case(path.extension()) == ".xml") {
    const MappedFile file(path);
    try {
      if (file.text().size() > max_xml_bytes)
        throw InputError("it is larger than the limit of {}", format_bytes(max_xml_bytes));
      return parse_dl_benchmark(file.text(), path.parent_path(), catalog.manifests());
    } catch (const InputError& error) {
      throw InputError("cannot use {}: {}", path.string(), error.what());
    }
  }
  std::vector<SuiteRun> runs;
  for (TypedSettings& typed : read_suite_file(path)) {
    const std::string name = typed.contains("name") ? typed.extract("name").mapped().front() : "";
    runs.push_back({name, {typed}});
  }
  return runs;
}

/// Makes each name tell its run from the others by what the user typed, so that none depends on its place: a
/// model's file name, then its whole path, then the settings in which it differs from its namesakes.
void name_runs(const fs::path& folder, std::vector<SuiteRun>& runs) {
  const auto path_of = [&](const SuiteRun& run) {
    const fs::path path =
        run.settings.typed.contains("source") ? run.settings.typed.at("source").front() : "test";
    return folder.empty() || !path.string().starts_with(folder.string()) ? path
                                                                         : path.lexically_relative(folder);
  };
  const auto refine = [&](const auto& longer_name) {
    std::map<std::string, std::vector<SuiteRun>> namesakes;
    for (const SuiteRun& run : runs) namesakes[lower_case(run.name)].push_back(run);
    for (SuiteRun& run : runs) {
      if (const auto& others = namesakes[lower_case(run.name)]; others.size() > 1)
        run.name = longer_name(run, others);
    }
  };
  for (SuiteRun& run : runs) {
    if (run.name.empty()) run.name = path_of(run).filename();
  }
  refine([&](const SuiteRun& run, const std::vector<SuiteRun>& others) {
    const fs::path path = path_of(run);
    if (std::ranges::count(others, path, path_of) == std::ssize(others)) return run.name;
    return run.name == path.filename() ? path.string() : run.name + " " + path.string();
  });
  refine([](const SuiteRun& run, const std::vector<SuiteRun>& others) {
    std::string name = run.name;
    for (const std::string& flag : command_line(run.settings)) {
      const auto lacks_it = [&](const SuiteRun& other) {
        return !contains(command_line(other.settings), flag);
      };
      if (std::ranges::any_of(others, lacks_it)) name += " " + flag.substr(2);
    }
    return name;
  });
}

/// Every flag is parsed before anything runs.
void settle_runs(const Settings& command, std::vector<SuiteRun>& runs) {
  if (runs.size() > max_runs)
    throw InputError("{} has {} runs; the limit is {}", command.operands.front(), runs.size(), max_runs);
  name_runs(fs::path(command.operands.front()).parent_path(), runs);
  std::set<std::string> files;
  for (SuiteRun& run : runs) {
    const std::string name = abridged(run.name, 80);
    run.name = name;
    for (int copy = 2; !files.insert(lower_case(file_name_for(run.name))).second; ++copy)
      run.name = fmt::format("{} #{}", name, copy);
    TypedSettings& typed = run.settings.typed;
    if (typed.contains("source")) run.settings.run.sources = typed["source"];
    if (!run.refusal.empty()) continue;
    if (command.typed.contains("effort")) typed["effort"] = {command.run.effort};
    try {
      run.settings = parse_settings(commands::run, typed);
      append(run.settings.run.command = {"bakeoff", "run"}, command_line(run.settings));
    } catch (const InputError& error) {
      throw InputError("cannot use {}: for {}, {}", command.operands.front(), run.name, error.what());
    }
  }
}

/// What the overview would hide of each run.
void add_remarks(std::span<const Record> records, const std::vector<SuiteRun>& runs, Summary& summary) {
  for (const SuiteRun& run : runs) {
    for (const auto& note : run.notes) summary.remarks.push_back({Tone::warning, run.name + ": " + note});
  }
  for (const Record& record : records) {
    const Summary own = summarise(record);
    if (record.method.gate.any() && record.exit_code != exit_ok)
      summary.remarks.push_back({Tone::bad, record.name + ": " + own.verdict.back()});
    for (const auto& warning : record.warnings)
      summary.remarks.push_back({Tone::warning, record.name + ": " + warning});
    for (Remark remark : own.remarks) {
      remark.text = record.name + ", " + remark.text;
      if (remark.tone == Tone::bad) summary.remarks.push_back(std::move(remark));
    }
  }
}

}  // namespace

int suite_command(const Settings& command) {
  const std::vector<Destination> destinations =
      command.on.empty() ? std::vector<Destination>(1) : parse_destinations(command.on);
  const fs::path out =
      command.out.empty() ? fs::path(command.operands.front()).stem().string() + "-results" : command.out;
  Settings shown = command;
  StringMap& outputs = shown.outputs;
  require_outputs(outputs, {command.operands.front()});
  if (outputs.try_emplace("html", out / "report.html").second)
    require_no_loss(outputs["html"], "a page", is_page);
  ProgressLine progress(command.quiet);
  Engine engine(progress);
  auto runs = runs_in(command.operands.front(), engine.catalog);
  settle_runs(command, runs);
  for (const SuiteRun& run : runs) require_outputs(command.outputs, input_files(run.settings));
  const SuiteResult result = run_suite(engine, runs, destinations, out);
  progress.clear();

  Summary summary = summarise_suite(result.records);
  if (const auto machines = runs_by_machine(result.records); machines.size() > 1) {
    Summary compared = compare_runs(machines, {}).summary;
    compared.tables.insert(compared.tables.begin(), summary.tables.begin(), summary.tables.end());
    compared.verdict.insert(compared.verdict.begin(), summary.verdict.begin(), summary.verdict.end());
    summary = std::move(compared);
    add_remarks({}, runs, summary);
  } else {
    add_remarks(result.records, runs, summary);
  }
  summary.title = command.operands.front();
  if (result.resumed > 0)
    summary.remarks.push_back(
        {Tone::plain, fmt::format("Kept from before it was resumed: {}.", count_of(result.resumed, "run"))});
  if (result.is_unfinished) {
    summary.tone = Tone::warning;
    summary.verdict.emplace_back("The suite is unfinished. The same command goes on from here.");
  }
  hand_over(shown, result.records, summary, false);
  if (!takes_stdout(outputs) && !result.records.empty())
    print(style_for(STDOUT_FILENO, command.verbose)
              .paragraph(
                  "",
                  fmt::format("The records are in {}, and the report is {}.", out.string(), outputs["html"]),
                  Tone::faint));
  return result.signal != 0 ? 128 + result.signal : worst_exit_code(result.records);
}

}  // namespace bakeoff
