#include "programs/cli/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/context/local_folders.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"
#include "results/html/page.hpp"
#include "results/html/plot.hpp"
#include "results/html/plot_files.hpp"
#include "results/report/markdown.hpp"
#include "results/report/sheets.hpp"
#include "results/report/study.hpp"
#include "results/report/terminal.hpp"
#include "results/report/trace.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

/// A job's steps add to their summary, so it is appended to.
bool is_job_summary(const std::string& kind, const fs::path& path) {
  std::error_code ignored;
  return kind == "markdown" &&
         fs::equivalent(path, environment_variable("GITHUB_STEP_SUMMARY").value_or(""), ignored);
}

/// Throws InputError unless the file is new, empty, or an earlier output of this kind.
void require_replaceable_output(const std::string& kind, const fs::path& path) {
  static const std::map<std::string, std::pair<const char*, bool (*)(std::string_view)>> kinds{
      {"json", {"a record", is_record}},
      {"html", {"a page", is_page}},
      {"markdown", {"a Markdown report", is_markdown_report}},
      {"csv", {"a CSV report", is_csv_report}},
      {"table", {"a study's table", is_study}},
      {"plots", {"a plot", is_svg_plot}},
      {"trace", {"a trace", is_trace}},
      {"dl-benchmark-csv", {"a table in dl-benchmark's form", is_dl_benchmark_report}}};
  try {
    if (!is_job_summary(kind, path)) require_no_loss(path, kinds.at(kind).first, kinds.at(kind).second);
  } catch (const InputError& error) {
    throw InputError("--{} names a file to write, but {}", kind, error.what());
  }
}

/// Every report but the record itself is made to be passed on, so it names no local path.
struct Shareable {
  Shareable(std::span<const Record> own, std::optional<Summary> summary)
      : records(own.begin(), own.end()), overview(std::move(summary)) {
    const PathShortener shorten(own, local_folders());
    for (Record& record : records) shorten(record);
    if (!overview) return;
    for (Remark& remark : overview->remarks) remark.logs.clear();
    edit_texts(*overview, shorten);
  }

  std::vector<Record> records;
  std::optional<Summary> overview;
};

std::string rendered(const std::string& kind, const fs::path& path, const Shareable& shared) {
  const auto& [records, overview] = shared;
  if (kind == "html")
    return render_page(overview || records.size() == 1 ? overview : summarise_suite(records), records);
  if (kind == "csv") return render_csv(records);
  if (kind == "table") return render_study(study_of(records), lower_case(path.extension().string()));
  if (kind == "dl-benchmark-csv") return render_dl_benchmark_csv(records);
  if (kind == "trace") return render_trace(records);
  if (overview) return render_markdown(*overview);
  std::string text;
  for (const Record& record : records) text += render_markdown(summarise(record));
  return text;
}

void write_plots(const fs::path& folder, const Shareable& shared) {
  const auto files = plot_files(shared.overview, shared.records);
  for (const auto& file : files) require_replaceable_output("plots", folder / file.first);
  std::error_code ignored;  // Writing the first file then says what is wrong.
  fs::create_directory(folder, ignored);
  for (const auto& file : files)
    replace_file(folder / file.first, [&](std::ostream& out) { out << file.second; });
}

/// Changes nothing. Which files there will be is known only after the run.
void require_plots_folder(fs::path folder) {
  std::error_code ignored;
  if (!folder.has_filename()) folder = folder.parent_path();
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    throw InputError("--plots names a folder, but {} is a file", folder.string());
  require_writable(fs::exists(folder, ignored) ? folder / "plot.svg" : folder);
}

/// A run that was cut off untimed replaces no earlier file, and one that never began replaces no record.
bool is_worth_saving(const std::string& kind, std::span<const Record> records, const fs::path& path) {
  return !fs::exists(path) || std::ranges::any_of(records, [&](const Record& record) {
    const auto is_timed = [](const Row& row) { return row.latency.has_value(); };
    return (!record.interrupted && (kind != "json" || record.has_machine())) ||
           std::ranges::any_of(record.results, is_timed);
  });
}

void write_output(const std::string& kind, const fs::path& path, std::span<const Record> records,
                  const std::optional<Summary>& overview) {
  if (kind == "json" && overview && records.size() > 1) {
    for (const Record& record : records)
      write_output(kind, record_path_for(path, record.on), {&record, 1}, {});
    return;
  }
  if (kind == "plots") return write_plots(path, {records, overview});
  const auto write = [&](std::ostream& out) {
    if (kind == "json") return write_json(out, records.front());
    out << rendered(kind, path, {records, overview});
  };
  if (path != "-") {
    require_replaceable_output(kind, path);  // It may have appeared during the run.
    if (is_worth_saving(kind, records, path))
      (is_job_summary(kind, path) ? append_to_file : replace_file)(path, write);
    return;
  }
  write(std::cout);
  if (!std::cout.flush()) throw Error("cannot write to stdout");
}

}  // namespace

void require_outputs(const StringMap& outputs, const std::vector<fs::path>& inputs) {
  std::map<fs::path, std::string> taken;
  for (const auto& [kind, path] : outputs) {
    if (kind == "plots") {
      require_plots_folder(path);
    } else if (path != "-") {
      require_writable(path);
    }
    std::error_code ignored;
    const auto [other, is_new] =
        taken.try_emplace(path == "-" ? "-" : fs::weakly_canonical(fs::absolute(path), ignored), kind);
    if (!is_new && (path == "-" || !fs::is_character_file(path, ignored)))
      throw InputError("--{} and --{} both write to {}", other->second, kind, path == "-" ? "stdout" : path);
    for (const auto& input : inputs) {
      if (path != "-" && fs::equivalent(path, input, ignored))
        throw InputError("--{} {} would overwrite an input of this run", kind, path);
    }
    if (path != "-" && kind != "plots") require_replaceable_output(kind, path);
  }
}

bool takes_stdout(const StringMap& outputs) {
  return std::ranges::any_of(outputs, [](const auto& output) { return output.second == "-"; });
}

fs::path record_path_for(fs::path path, const std::string& machine) {
  return path.replace_extension("." + machine + path.extension().string());
}

void hand_over(const Settings& command, std::span<const Record> records,
               const std::optional<Summary>& overview, bool shows_records) {
  std::exception_ptr failure;
  for (const auto& [kind, path] : command.outputs) {
    try {
      if (!records.empty()) write_output(kind, path, records, overview);
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (!takes_stdout(command.outputs)) {
    const Style style = style_for(STDOUT_FILENO, command.verbose);
    std::vector<std::string> parts;
    for (const Record& record : shows_records ? records : records.first(0))
      parts.push_back(render_terminal(record, style));
    if (overview) parts.push_back(render_terminal(*overview, style));
    print(join(parts, "\n"));
  }
  if (failure) std::rethrow_exception(failure);
}

int worst_exit_code(std::span<const Record> records) {
  int code = exit_ok;
  for (const Record& record : records) {
    if (record.exit_code != exit_ok && code != exit_fault)
      code = record.exit_code == exit_inconclusive ? exit_inconclusive : exit_fault;
  }
  return code;
}

}  // namespace bakeoff
