#include "results/report/study.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"
#include "results/decide/names.hpp"
#include "results/decide/scores.hpp"
#include "results/report/markdown.hpp"
#include "results/report/sheets.hpp"

namespace bakeoff {
namespace {

constexpr std::string_view caption_end = "The row to ship is bold.",
                           latex_start = "% bakeoff made this table.", csv_start = "model,workload,figure,";

/// Returns what each record's columns are said to be "on". Two runs of one model never share a column.
std::vector<std::string> places_of(std::span<const Record> records) {
  std::map<std::pair<std::string, std::string>, int> runs;
  return mapped(records, [&](const Record& record) {
    // A run that never began knows no machine.
    const auto known = std::ranges::find_if(records, [&](const Record& other) {
      return other.has_machine() && (&other == &record || !record.has_machine());
    });
    const std::string machine = record.on.empty() && known != records.end() ? known->machine.cpu : record.on;
    const int run = ++runs[{machine, record.title()}];
    return run == 1 ? machine : fmt::format("{}, run {}", machine, run);
  });
}

/// The stand-in has the settings of all rows in one place, so that its names say what varies among them.
Record all_rows_in(std::span<const Record> records, const std::vector<std::string>& places,
                   const std::string& place) {
  Record all;
  for (auto own = places.begin(); const Record& record : records) {
    for (const Row& row : std::span(record.results).first(*own++ == place ? record.results.size() : 0)) {
      all.results.push_back({.precision = row.precision_label(),
                             .device = row.device_label(),
                             .threads = row.threads,
                             .concurrency = row.concurrency,
                             .pipeline = row.pipeline});
    }
  }
  return all;
}

std::string figure_name(const Scenario& scenario) {
  if (scenario.p99_bound_s) return "between calls";
  return scenario.goal == Goal::throughput ? "a sample" : std::string(name_of(scenario.goal));
}

void enter(Study& study, const Study::Line& key, std::size_t candidate, const Study::Entry& entry) {
  const auto is_of_model = [&](const Study::Line& own) {
    return own.model == key.model && own.workload == key.workload;
  };
  auto line = std::ranges::find_if(
      study.lines, [&](const Study::Line& own) { return is_of_model(own) && own.figure == key.figure; });
  if (line == study.lines.end()) {
    const auto last = std::find_if(study.lines.rbegin(), study.lines.rend(), is_of_model);
    line = study.lines.insert(last == study.lines.rend() ? study.lines.end() : last.base(), key);
  }
  line->entries.resize(std::max(line->entries.size(), candidate + 1));
  line->entries[candidate] = entry;
}

void enter_row(Study& study, const Record& record, const Row& row, std::size_t candidate) {
  const Names names(record);
  const std::string model = !names.source_varies  ? record.title()
                            : record.name.empty() ? row.source
                                                  : record.name + ", " + row.source;
  const bool is_usual =
      record.workloads.size() == 1 && row.batch == 1 && record.workloads[0].dimensions.empty();
  Study::Line key{model, is_usual ? "" : names.workload(row.workload)};
  Study::Entry entry{.is_shipped = record.ships(row), .is_verified = row.agrees()};
  const auto stages = record.stage_names();
  key.figure = stages.empty() ? figure_name(record.method.scenario) : "total";
  if (row.status == Status::ok && !row.stages.empty()) {
    const StageTime& total = row.stages.at("total");
    entry.time_s = {total.seconds, total.low, total.high};
  } else if (row.status == Status::ok) {
    entry.time_s = goal_interval_s(record, row);
  }
  if (!entry.time_s) entry.otherwise = row.status == Status::ok ? "too few calls" : name_of(row.status);
  for (const std::string& stage : stages) {
    Study::Entry own;
    if (const auto time = row.stages.find(stage); entry.time_s && time != row.stages.end())
      own.time_s = {time->second.seconds, time->second.low, time->second.high};
    enter(study, {key.model, key.workload, stage, true}, candidate, own);
  }
  enter(study, key, candidate, entry);
}

struct TimeUnit {
  const char* name;
  double seconds;
};

TimeUnit unit_of(const Study& study) {
  double least_s = HUGE_VAL, most_s = 0;
  for (const Study::Line& line : study.lines) {
    for (const Study::Entry& entry : line.entries) {
      if (!entry.time_s) continue;
      least_s = std::min(least_s, entry.time_s->value);
      most_s = std::max(most_s, entry.time_s->value);
    }
  }
  return most_s < 1e-3 ? TimeUnit{"microseconds", 1e-6}
         : least_s < 1 ? TimeUnit{"milliseconds", 1e-3}
                       : TimeUnit{"seconds", 1};
}

Cell entry_cell(const Study::Entry& entry, const TimeUnit& unit) {
  if (!entry.time_s) return {entry.otherwise, Tone::faint};
  const auto [value, low, high] = *entry.time_s;
  const int decimals =
      static_cast<int>(std::clamp(2 - std::floor(std::log10(value / unit.seconds)), 0.0, 9.0));
  const auto number = [&](double seconds) {
    return fmt::format("{:.{}f}", seconds / unit.seconds, decimals);
  };
  const std::string span = Ratio{value, low, high}.is_vague() ? "unsteady" : number(low) + "–" + number(high);
  return {fmt::format("{} ({}){}", number(value), span, entry.is_verified ? "" : ", not verified"),
          entry.is_shipped ? Tone::strong : Tone::plain};
}

std::string as_latex(const std::string& text) {
  static const std::map<std::string_view, std::string_view> commands{{"\\", "\\textbackslash{}"},
                                                                     {"~", "\\textasciitilde{}"},
                                                                     {"^", "\\textasciicircum{}"},
                                                                     {"<", "\\textless{}"},
                                                                     {">", "\\textgreater{}"},
                                                                     {"|", "\\textbar{}"},
                                                                     {"[", "{[}"},
                                                                     {"*", "{*}"},
                                                                     {"–", "--"}};
  const std::string clean = printable(text);
  std::string result;
  for (std::string_view rest = clean; !rest.empty();) {
    const auto found =
        std::ranges::find_if(commands, [&](const auto& each) { return rest.starts_with(each.first); });
    if (std::string_view("&%$#_{}").find(rest.front()) != std::string_view::npos) result += '\\';
    result += found != commands.end() ? found->second : rest.substr(0, 1);
    rest.remove_prefix(found != commands.end() ? found->first.size() : 1);
  }
  return result;
}

std::string latex_of(const Table& table, const std::string& caption) {
  std::string aligns, body;
  for (const auto& column : table.columns()) aligns += column.align == Table::Align::left ? 'l' : 'r';
  for (std::size_t line = 0; !aligns.empty() && line < table.columns().front().cells.size(); ++line) {
    const auto cells = mapped(table.columns(), [&](const Table::Column& column) {
      const Cell& cell = column.cells[line];
      return cell.tone == Tone::strong ? "\\textbf{" + as_latex(cell.text) + "}" : as_latex(cell.text);
    });
    if (line > 1 && table.has_gap_before(line - 1)) body += "    \\addlinespace\n";
    body += "    " + join(cells, " & ") + (line == 0 ? " \\\\\n    \\midrule\n" : " \\\\\n");
  }
  return fmt::format(
      "{} It needs \\usepackage{{booktabs}}.\n\\begin{{table}}\n  \\centering\n  \\caption{{{}}}\n"
      "  \\begin{{tabular}}{{{}}}\n    \\toprule\n{}    \\bottomrule\n  \\end{{tabular}}\n\\end{{table}}\n",
      latex_start, as_latex(caption), aligns, body);
}

/// Each candidate has three columns of seconds and one of words, so that a spreadsheet can plot them.
std::string csv_of(const Study& study) {
  std::vector<std::string> headings;
  for (const std::string& candidate : study.candidates) {
    for (const char* part : {", s", ", low", ", high", ", status"})
      headings.push_back(csv_cell(candidate + part));
  }
  std::string text = std::string(csv_start) + join(headings, ",") + "\r\n";
  for (const Study::Line& line : study.lines) {
    text += join({csv_cell(line.model), csv_cell(line.workload), csv_cell(line.figure)}, ",");
    for (const Study::Entry& entry : line.entries) {
      text += entry.time_s
                  ? fmt::format(",{},{},{},", entry.time_s->value, entry.time_s->low, entry.time_s->high)
                  : ",,,,";
      text += csv_cell(!entry.time_s       ? entry.otherwise
                       : entry.is_shipped  ? "ship"
                       : entry.is_verified ? "ok"
                                           : "not verified");
    }
    text += "\r\n";
  }
  return text;
}

}  // namespace

Study study_of(std::span<const Record> records) {
  Study study;
  const std::vector<std::string> places = places_of(records);
  std::map<std::string, Record> rows;
  for (const std::string& place : std::set(places.begin(), places.end()))
    rows[place] = all_rows_in(records, places, place);
  for (auto own = places.begin(); const Record& record : records) {
    const std::string& place = *own++;
    const Names names(rows.at(place));
    for (const Row& row : record.results) {
      const std::string name = names.candidate(row) + (rows.size() > 1 ? " on " + place : "");
      add_once(study.candidates, name);
      enter_row(
          study, record, row,
          static_cast<std::size_t>(std::ranges::find(study.candidates, name) - study.candidates.begin()));
    }
  }
  for (Study::Line& line : study.lines) line.entries.resize(study.candidates.size());
  return study;
}

Table study_table(const Study& study) {
  Table table;
  const auto key = [&](const char* heading, std::string Study::Line::*member) {
    table.add_column(heading, Table::Align::left,
                     mapped(study.lines, [&](const Study::Line& line) { return Cell{line.*member}; }));
  };
  key("model", &Study::Line::model);
  key("workload", &Study::Line::workload);
  if (std::ranges::any_of(study.lines, [](const Study::Line& line) { return line.figure != "median"; }))
    key("figure", &Study::Line::figure);
  table.end_keys();
  for (std::size_t line = 1; line < study.lines.size(); ++line) {
    if (!study.lines[line - 1].is_stage &&
        (study.lines[line].is_stage || study.lines[line - 1].figure == "total"))
      table.add_gap(line);
  }
  const TimeUnit unit = unit_of(study);
  for (std::size_t candidate = 0; candidate < study.candidates.size(); ++candidate) {
    table.add_column(study.candidates[candidate], Table::Align::right,
                     mapped(study.lines, [&](const Study::Line& line) {
                       return entry_cell(line.entries[candidate], unit);
                     }));
  }
  return table;
}

std::string study_caption(const Study& study) {
  const bool has_medians =
      std::ranges::all_of(study.lines, [](const Study::Line& line) { return line.figure == "median"; });
  return fmt::format("{} in {}, each with the 95% interval from the launches of its own run. {}",
                     has_medians ? "Median times of a call" : "Times", unit_of(study).name, caption_end);
}

std::string render_study(const Study& study, std::string_view extension) {
  if (extension == ".csv") return csv_of(study);
  const Table table = study_table(study);
  if (extension == ".tex") return latex_of(table, study_caption(study));
  return (table.columns().empty() ? "" : markdown_table(table)) + study_caption(study) + '\n';
}

bool is_study(std::string_view text) {
  return text.starts_with(csv_start) || (text.starts_with(latex_start) && text.ends_with("\\end{table}\n")) ||
         (text.starts_with("| model |") && text.ends_with(std::string(caption_end) + '\n'));
}

}  // namespace bakeoff
