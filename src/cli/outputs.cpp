#include "cli/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "engine/exit_code.hpp"
#include "html/page.hpp"
#include "report/markdown.hpp"
#include "report/sheets.hpp"
#include "report/terminal.hpp"
#include "report/trace.hpp"

namespace bakeoff {
namespace {

std::string rendered(const std::string& kind, std::span<const Record> records,
                     const std::optional<Summary>& overview) {
  if (kind == "html")
    return render_page(overview || records.size() == 1 ? overview : summarise_suite(records), records);
  if (kind == "csv") return render_csv(records);
  if (kind == "dl-benchmark-csv") return render_dl_benchmark_csv(records);
  if (kind == "trace") return render_trace(records);
  if (overview) return render_markdown(*overview);
  std::string text;
  for (const Record& record : records) text += render_markdown(summarise(record));
  return text;
}

/// A run that was cut off before it timed anything replaces no earlier file, and one that never began no
/// record.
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
  const auto write = [&](std::ostream& out) {
    if (kind == "json") return write_json(out, records.front());
    out << rendered(kind, records, overview);
  };
  if (path != "-") {
    if (is_worth_saving(kind, records, path)) replace_file(path, write);
    return;
  }
  write(std::cout);
  if (!std::cout.flush()) throw Error("cannot write to stdout");
}

}  // namespace

void require_outputs(const Outputs& outputs, const std::vector<fs::path>& inputs) {
  std::map<fs::path, std::string> taken;
  for (const auto& [kind, path] : outputs) {
    if (path != "-") require_writable(path);
    std::error_code ignored;
    const auto [other, is_new] =
        taken.try_emplace(path == "-" ? "-" : fs::weakly_canonical(fs::absolute(path), ignored), kind);
    if (!is_new && (path == "-" || !fs::is_character_file(path, ignored)))
      throw InputError("--{} and --{} both write to {}", other->second, kind, path == "-" ? "stdout" : path);
    for (const auto& input : inputs) {
      if (path != "-" && fs::equivalent(path, input, ignored))
        throw InputError("--{} {} would overwrite an input of this run", kind, path);
    }
  }
}

bool takes_stdout(const Outputs& outputs) {
  return std::ranges::any_of(outputs, [](const auto& output) { return output.second == "-"; });
}

fs::path record_path_for(fs::path path, const std::string& machine) {
  return path.replace_extension("." + machine + path.extension().string());
}

void hand_over(const Outputs& outputs, std::span<const Record> records,
               const std::optional<Summary>& overview, bool shows_records) {
  std::exception_ptr failure;
  for (const auto& [kind, path] : outputs) {
    try {
      if (!records.empty()) write_output(kind, path, records, overview);
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (!takes_stdout(outputs)) {
    const Style style = style_for(STDOUT_FILENO);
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
