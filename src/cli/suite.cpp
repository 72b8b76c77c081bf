// bakeoff suite
#include "suite/suite.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/settings_file.hpp"
#include "cli/settle.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "engine/exit_code.hpp"
#include "suite/dl_benchmark.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_errands = 1000, max_xml_bytes = 16 << 20;

std::vector<Errand> errands_in(const fs::path& path, const Catalog& catalog) {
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
  std::vector<Errand> errands;
  for (auto& settings : read_suite_file(path, suite_keys())) {
    Errand& errand = errands.emplace_back(Errand{.sources = settings.extract("source").mapped()});
    errand.name = settings.contains("name") ? settings.extract("name").mapped().front()
                                            : fs::path(errand.sources.front()).filename().string();
    for (const auto& [key, values] : settings) {
      for (const auto& value : values) errand.flags.push_back(fmt::format("--{}={}", key, value));
    }
  }
  return errands;
}

/// Every flag is parsed before anything runs.
void settle_errands(const SuiteCommand& command, std::vector<Errand>& errands) {
  if (errands.size() > max_errands)
    throw InputError("{} has {} runs; the limit is {}", command.file, errands.size(), max_errands);
  std::set<std::string> files;
  for (Errand& errand : errands) {
    const std::string name = errand.name.empty() ? "test" : one_line(errand.name, 80);
    errand.name = name;
    for (int copy = 2; !files.insert(lower_case(file_name_for(errand.name))).second; ++copy)
      errand.name = fmt::format("{} #{}", name, copy);
    errand.settings.sources = errand.sources;
    if (!errand.refusal.empty()) continue;
    if (command.effort) {
      std::erase_if(errand.flags, [](const std::string& flag) { return flag.starts_with("--effort="); });
      errand.flags.push_back("--effort=" + *command.effort);
    }
    try {
      errand.settings = parse_run(errand.flags, errand.sources);
    } catch (const InputError& error) {
      throw InputError("cannot use {}: for {}, {}", command.file, errand.name, error.what());
    }
  }
}

/// What the overview would hide of each run.
void add_remarks(std::span<const Record> records, const std::vector<Errand>& errands, Summary& summary) {
  for (const Errand& errand : errands) {
    for (const auto& note : errand.notes)
      summary.remarks.push_back({Tone::warning, errand.name + ": " + note});
  }
  for (const Record& record : records) {
    const Summary own = summarise(record);
    if (record.method.max_slowdown && record.exit_code != exit_ok)
      summary.remarks.push_back({Tone::bad, record.name + ": " + own.verdict.back()});
    for (Remark remark : own.remarks) {
      remark.text = record.name + ", " + remark.text;
      if (remark.tone == Tone::bad) summary.remarks.push_back(std::move(remark));
    }
  }
}

}  // namespace

int execute(const SuiteCommand& command) {
  const std::vector<Venue> venues = command.on.empty() ? std::vector<Venue>(1) : parse_venues(command.on);
  const fs::path out = command.out.value_or(fs::path(command.file).stem().string() + "-results");
  Outputs outputs = command.outputs;
  require_outputs(outputs, {command.file});
  if (outputs.try_emplace("html", out / "report.html").second && fs::exists(outputs["html"]) &&
      !is_suite_folder(out))
    throw InputError("the suite would overwrite {}, which it did not write; give another --out",
                     outputs["html"]);
  ProgressLine progress(command.quiet);
  Context context(progress);
  const Catalog catalog(context);
  auto errands = errands_in(command.file, catalog);
  settle_errands(command, errands);
  for (const Errand& errand : errands) require_outputs(command.outputs, input_files(errand.settings));
  const SuiteResult result = run_suite(context, catalog, errands, venues, out);
  progress.clear();

  Summary summary = summarise_suite(result.records);
  if (const auto runs = runs_by_machine(result.records); runs.size() > 1) {
    Summary compared = compare_runs(runs, {}).summary;
    compared.tables.insert(compared.tables.begin(), summary.tables.begin(), summary.tables.end());
    compared.verdict.insert(compared.verdict.begin(), summary.verdict.begin(), summary.verdict.end());
    summary = std::move(compared);
    add_remarks({}, errands, summary);
  } else {
    add_remarks(result.records, errands, summary);
  }
  summary.title = command.file;
  if (result.resumed > 0)
    summary.remarks.push_back(
        {Tone::plain, fmt::format("Kept from before it was resumed: {}.", count_of(result.resumed, "run"))});
  if (result.is_unfinished) {
    summary.tone = Tone::warning;
    summary.verdict.emplace_back("The suite is unfinished. The same command goes on from here.");
  }
  hand_over(outputs, result.records, summary, false);
  if (!takes_stdout(outputs) && !result.records.empty())
    print(style_for(STDOUT_FILENO)
              .paragraph(
                  "",
                  fmt::format("The records are in {}, and the report is {}.", out.string(), outputs["html"]),
                  Tone::faint));
  return result.signal != 0 ? 128 + result.signal : worst_exit_code(result.records);
}

}  // namespace bakeoff
