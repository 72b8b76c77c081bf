#include "results/report/row_table.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {

RowTable::RowTable(const Record& record, const std::function<bool(const Row&)>& wanted,
                   bool names_workloads) {
  using Align = Table::Align;
  for (const Row& row : record.results) {
    if (wanted(row)) rows_.push_back(&row);
  }
  // Paired ratios order the rows better than medians do: a dropped row's median comes from another time.
  std::ranges::stable_sort(rows_, {}, [&](const Row* row) {
    const double time = row->versus_best ? row->versus_best->value
                        : row->latency   ? row->latency->median_s
                                         : HUGE_VAL;
    return std::tuple(record.race_of(*row), row->rank != Rank::best, !row->rank, time);
  });
  for (std::size_t line = 1; names_workloads && line < rows_.size(); ++line) {
    if (record.race_of(*rows_[line]) != record.race_of(*rows_[line - 1])) table.add_gap(line);
  }
  const Names names(record);
  if (names_workloads) add_workloads(record);
  const auto shipped_for_all = record.decisions.empty() ? std::nullopt : record.decisions.back().ship;
  if (names.source_varies) text("source", Align::left, &Row::source);
  cells(record.is_of_functions() ? "function" : "backend", Align::left, [&](const Row& row) {
    const bool is_shipped = names_workloads
                                ? record.ships(row)
                                : shipped_for_all && record.results[*shipped_for_all].name == row.name;
    return Cell{Names::backend(row), is_shipped ? Tone::strong : Tone::plain};
  });
  if (names.precision_varies) text("precision", Align::left, &Row::precision_label);
  if (names.device_varies) text("device", Align::left, &Row::device_label);
  if (names.threads_vary)
    text("threads", Align::right, [](const Row& row) { return std::to_string(row.threads); });
  if (names.concurrency_varies)
    text("at once", Align::right, [](const Row& row) { return std::to_string(row.concurrency); });
  if (names.pipeline_varies) text("pipeline", Align::left, &Row::pipeline);
  table.end_keys();
}

void RowTable::add_workloads(const Record& record) {
  using Align = Table::Align;
  if (Names(record).batch_varies)
    text("batch", Align::right, [](const Row& row) { return std::to_string(row.batch); });
  std::map<std::string, std::set<std::int64_t>> dimensions;
  for (const auto& workload : record.workloads) {
    for (const auto& [name, size] : workload.dimensions) dimensions[name].insert(size);
  }
  for (const auto& dimension : dimensions) {
    if (dimension.second.size() < 2) continue;
    text(dimension.first, Align::right, [&](const Row& row) {
      return std::to_string(record.workloads[row.workload].dimensions.at(dimension.first));
    });
  }
  text("calls/s", Align::right, [](const Row& row) { return row.rate ? format_rate(*row.rate) : ""; });
}

void RowTable::cells(const std::string& heading, Table::Align align,
                     const std::function<Cell(const Row&)>& cell) {
  table.add_column(heading, align, mapped(rows_, [&](const Row* row) { return cell(*row); }));
}

void RowTable::text(const std::string& heading, Table::Align align,
                    const std::function<std::string(const Row&)>& text) {
  cells(heading, align, [&](const Row& row) { return Cell{text(row)}; });
}

std::string format_times(double ratio) {
  return fmt::format("{:.{}f}", ratio, ratio >= 99.95 ? 0 : ratio >= 9.995 ? 1 : 2);
}

std::string format_span(const Ratio& ratio) {
  return ratio.is_vague() ? "" : format_times(ratio.low) + "–" + format_times(ratio.high);
}

std::optional<double> paired_cost_s(const Record& record, const Row& row) {
  const Scenario& scenario = record.method.scenario;
  const auto best = std::ranges::find_if(record.results, [&](const Row& other) {
    return other.rank == Rank::best && record.race_of(other) == record.race_of(row);
  });
  const auto has_figure = [&](const Row& own) {
    return scenario.goal == Goal::throughput ? own.service && own.service->samples_per_s && own.latency
                                             : goal_latency_s(scenario, own).has_value();
  };
  if (best == record.results.end() || !row.versus_best || row.versus_best->is_vague() || !has_figure(row) ||
      !has_figure(*best))
    return std::nullopt;
  const double paired_s = goal_cost_s(scenario, *best) * row.versus_best->value;
  const bool differs =
      std::abs(std::log(paired_s / goal_cost_s(scenario, row))) > record.method.judging.margin;
  return differs ? std::optional(paired_s) : std::nullopt;
}

const OutputAgreement* judged_output(const Record& record, const Row& row) {
  const auto& task = record.workloads[row.workload].task;
  const OutputAgreement* worst = nullptr;
  for (std::size_t i = 0; row.agreement && i < row.agreement->outputs.size(); ++i) {
    const OutputAgreement& output = row.agreement->outputs[i];
    if (output.task && task && contains(task->outputs, output.name)) return &output;
    if (output.task && (worst == nullptr || output.relative_l2 > worst->relative_l2)) worst = &output;
  }
  return worst;
}

}  // namespace bakeoff
