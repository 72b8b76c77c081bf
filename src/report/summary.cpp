#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "record/regression.hpp"
#include "report/devices.hpp"
#include "report/explanation.hpp"
#include "report/names.hpp"
#include "report/remarks.hpp"
#include "report/scenario.hpp"
#include "report/sweeps.hpp"
#include "report/terminal.hpp"
#include "report/tuning.hpp"
#include "report/verdict.hpp"

namespace bakeoff {
namespace {

std::string settings_line(const Record& record) {
  const Names names(record);
  std::vector<std::string> settings;
  if (!record.results.empty() && !record.is_of_functions() && !record.results.front().precision.empty()) {
    const Row& row = record.results.front();
    for (const auto& [name, shape] : row.shapes) {
      if (record.workloads.size() == 1 && row.shapes.size() <= 4)
        settings.push_back(one_line(name, 40) + " " + format_shape(shape));
    }
    if (!names.precision_varies) settings.push_back(row.precision);
    if (!names.device_varies) settings.push_back(row.device_label());
    if (!names.threads_vary) settings.push_back(count_of(static_cast<std::uint64_t>(row.threads), "thread"));
    if (!names.concurrency_varies && record.method.scenario.is_concurrent())
      settings.push_back(fmt::format("{} at once", row.concurrency));
  }
  if (const std::string label = scenario_label(record.method.scenario); !label.empty())
    settings.push_back(label);
  settings.push_back(record.method.effort + " effort");
  if (!record.on.empty()) settings.push_back("on " + record.on);
  return join(settings, " · ");
}

std::vector<std::string> gate_sentences(const Record& record) {
  if (!record.method.max_slowdown) return {};
  const Names names(record);
  const double limit = *record.method.max_slowdown;
  const auto all = held_to_baselines(record);
  std::vector<std::string> sentences;
  std::size_t open = 0;
  for (const Held& held : all) {
    if (held.ratio.high <= 1 + limit) continue;
    open += held.is_slower ? 0 : 1;
    sentences.push_back(fmt::format("{}: {} takes {:.2f}× as long as {} ({:.2f}–{:.2f}).",
                                    held.is_slower ? "Slower" : "Unsettled", names.in_full(*held.row),
                                    held.ratio.value, names.candidate(*held.baseline), held.ratio.low,
                                    held.ratio.high));
  }
  if (has_lost_row(record)) {
    sentences.emplace_back("The gate fails: a candidate does not run where its baseline does.");
  } else if (all.empty()) {
    sentences.emplace_back("The gate fails: nothing was timed beside a baseline.");
  } else if (fails_gate(record)) {
    sentences.push_back(
        fmt::format("The gate fails: slower than the baseline by more than {:g}%.", 100 * limit));
  } else if (record.exit_code != 0) {
    sentences.emplace_back("The gate fails: not every candidate ran and was shown to agree.");
  } else {
    sentences.push_back(
        fmt::format("The gate passes: the answers agree, and nothing is {}more than {:g}% slower.",
                    open > 0 ? "shown to be " : "", 100 * limit));
  }
  return sentences;
}

Tone tone_of(const Record& record) {
  if (record.method.max_slowdown) return record.exit_code == 0 ? Tone::good : Tone::bad;
  if (std::ranges::none_of(record.results, [](const Row& row) { return row.rank == Rank::best; }))
    return Tone::bad;
  const bool is_open = std::ranges::any_of(record.results, [](const Row& row) {
    return row.rank == Rank::unresolved || (row.rank == Rank::best && !row.agrees());
  });
  return is_open ? Tone::warning : Tone::good;
}

}  // namespace

Summary summarise(const Record& record) {
  Summary summary{.title = record.title(), .settings = settings_line(record), .tone = tone_of(record)};
  summary.verdict = record.tuning ? std::vector{tuning_verdict(record)} : verdict_sentences(record);
  std::ranges::move(gate_sentences(record), std::back_inserter(summary.verdict));
  summary.tables = {{"Results", results_table(record)},
                    {"Stages", stages_table(record)},
                    {"Devices", devices_table(record)},
                    {"Answers", answers_table(record)},
                    {"Set-up", setup_table(record)}};
  std::erase_if(summary.tables, [](const TitledTable& each) { return each.table.columns().empty(); });
  summary.remarks = remarks_on(record);
  summary.reasons = record.is_of_functions() ? crossover_sentences(record) : speed_sentences(record);
  std::ranges::move(overtaking_sentences(record), std::back_inserter(summary.reasons));
  return summary;
}

Summary summarise_suite(std::span<const Record> records) {
  std::vector<Cell> models, machines, workloads, winners, figures, leads, states;
  std::size_t faulty = 0;
  for (const Record& record : records) {
    const Names names(record);
    faulty += record.exit_code != 0 ? 1 : 0;
    for (std::size_t workload = 0; workload < record.workloads.size(); ++workload) {
      const Row *best = nullptr, *second = nullptr;
      std::size_t faults = 0;
      for (const std::size_t index : record.rows_of(workload)) {
        const Row& row = record.results[index];
        faults += row.status == Status::ok ? 0 : 1;
        if (row.rank == Rank::best) best = &row;
        if (row.rank && row.rank != Rank::best && row.versus_best &&
            (second == nullptr || row.versus_best->value < second->versus_best->value))
          second = &row;
      }
      if (best == nullptr && record.method.scenario.picks_batch && faults == 0) continue;
      models.push_back({record.title()});
      machines.push_back({record.on});
      workloads.push_back({record.workloads.size() > 1 ? names.workload(workload) : ""});
      winners.push_back(best != nullptr ? Cell{names.candidate(*best), Tone::strong}
                                        : Cell{"none", Tone::bad});
      figures.push_back({best != nullptr ? goal_figure(record.method.scenario, *best) : ""});
      leads.push_back(
          {second == nullptr ? ""
           : second->rank == Rank::slower
               ? fmt::format("{:.2f}× over {}", second->versus_best->value, names.candidate(*second))
               : fmt::format("{} with {}", name_of(*second->rank), names.candidate(*second))});
      const bool is_doubted = best != nullptr && !best->agrees();
      states.push_back(is_doubted
                           ? Cell{"answers not verified", Tone::warning}
                           : Cell{faults > 0 ? count_of(faults, "row") + " not ok" : "", Tone::warning});
    }
  }
  Table table;
  table.add_column("model", Table::Align::left, models);
  table.add_column("on", Table::Align::left, machines);
  table.add_column("workload", Table::Align::left, workloads);
  table.add_column("fastest", Table::Align::left, winners);
  table.add_column("time", Table::Align::right, figures);
  table.add_column("lead", Table::Align::left, leads);
  table.add_column("caution", Table::Align::left, states);
  if (records.empty()) return {.title = "No run"};
  return {.title = count_of(records.size(), "run"),
          .verdict = {faulty == 0 ? "Every run went well."
                                  : fmt::format("{} of {} went wrong or left a doubt; see each one's report.",
                                                faulty, count_of(records.size(), "run"))},
          .tone = faulty == 0 ? Tone::good : Tone::warning,
          .tables = {{"Models", table}}};
}

std::string render_findings(const Record& record, const Style& style) {
  return render_profiles(record, style) + render_roofline(record, style) + render_errors(record, style) +
         (record.tuning ? render_tuning(record, style) + '\n' : "");
}

}  // namespace bakeoff
