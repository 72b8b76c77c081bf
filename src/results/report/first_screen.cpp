#include "results/report/first_screen.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/ci_gate.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/decide/rejection.hpp"
#include "results/decide/scores.hpp"
#include "results/report/generation.hpp"
#include "results/report/row_table.hpp"

namespace bakeoff {
namespace {

constexpr auto left = Table::Align::left, right = Table::Align::right;

std::string goal_heading(const Scenario& scenario) {
  if (scenario.p99_bound_s) return "holds, calls/s";
  return scenario.goal == Goal::throughput ? "samples/s" : std::string(name_of(scenario.goal));
}

/// The figure that ranks, made to agree with the row's ratio where the two were measured at different times.
std::string goal_cell(const Record& record, const Row& row) {
  const Scenario& scenario = record.method.scenario;
  const auto paired_s = paired_cost_s(record, row);
  if (scenario.goal != Goal::throughput) {
    const auto own_s = goal_latency_s(scenario, row);
    return paired_s ? "≈" + format_seconds(*paired_s) : own_s ? format_seconds(*own_s) : "";
  }
  const Service service = row.service.value_or(Service{});
  const auto rate = scenario.p99_bound_s ? service.held_per_s : service.samples_per_s;
  return paired_s ? "≈" + format_rate(1 / *paired_s) : rate ? format_rate(*rate) : "";
}

std::string with_span(const Ratio& ratio) {
  return fmt::format("{}× ({})", format_times(ratio.value), format_span(ratio));
}

Cell standing_cell(const Row& row, bool has_span) {
  if (row.status != Status::ok && (!has_span || !row.versus_best)) {
    const bool is_expected = row.status == Status::unsupported || row.status == Status::unavailable;
    return {row.status == Status::mismatch ? "wrong" : std::string(name_of(row.status)),
            is_expected ? Tone::faint : Tone::bad};
  }
  if (!row.versus_best) return {row.rank ? std::string(name_of(*row.rank)) : ""};
  if (row.rank == Rank::best || row.rank == Rank::tie) return {std::string(name_of(*row.rank)), Tone::good};
  const Ratio& ratio = *row.versus_best;
  if (ratio.is_vague())
    return {ratio.low > 1              ? (has_span ? "at least " : "≥") + format_times(ratio.low) + "×"
            : row.rank == Rank::slower ? "slower"
                                       : "unsteady"};
  if (!has_span) return {row.rank == Rank::slower ? format_times(ratio.value) + "×" : "close"};
  // One that lost every round by far is slower, however much its rounds scatter.
  if (row.rank == Rank::slower && ratio.low <= 1) return {"about " + format_times(ratio.value) + "×"};
  return {with_span(ratio), row.rank ? Tone::plain : Tone::faint};
}

/// Returns what the row's answers are worth in a few words, such as "agree" or "mean KL 0.013".
std::string answers_in_brief(const Record& record, const Row& row) {
  if (row.accuracy)
    return metric_label(row.accuracy->metric) + " " +
           format_metric(row.accuracy->metric, row.accuracy->value);
  if (row.agreement.value().gate == "numbers") return "agree";
  const OutputAgreement* output = judged_output(record, row);
  if (output == nullptr || output->task->figures.empty()) return "close enough";
  const Figure& figure = output->task->figures.front();
  const std::string label = metric_label(figure.name);
  return label.substr(0, label.find(" against")) + " " + format_metric(figure.name, figure.value);
}

Cell answers_cell(const Record& record, const Row& row) {
  if (!row.agreement) return {};
  const std::string brief = answers_in_brief(record, row);
  if (row.agreement->verdict == Verdict::inconclusive) return {"not verified", Tone::warning};
  if (row.agrees()) return row.suspicion.empty() ? Cell{brief} : Cell{"suspicious", Tone::warning};
  return {row.agreement->gate == "numbers" || brief == "close enough" ? "wrong" : "✗ " + brief, Tone::bad};
}

bool are_all_alike(const Record& record) {
  return std::ranges::all_of(record.results, [&](const Row& row) {
    return !row.agreement || answers_cell(record, row).text == "agree";
  });
}

/// Adds the column if some row has a fifth more than another.
void add_size(RowTable& rows, const Record& record, const std::string& heading,
              const std::function<std::optional<std::uint64_t>(const Row&)>& bytes_of) {
  std::uint64_t least = UINT64_MAX, most = 0;
  for (const Row& row : record.results) {
    if (!row.latency || !bytes_of(row)) continue;
    least = std::min(least, *bytes_of(row));
    most = std::max(most, *bytes_of(row));
  }
  if (most / 6 * 5 <= least) return;
  rows.text(heading, right,
            [&](const Row& row) { return row.latency && bytes_of(row) ? format_bytes(*bytes_of(row)) : ""; });
}

Table race_table(const Record& record) {
  RowTable rows(record, [](const Row&) { return true; });
  rows.text(goal_heading(record.method.scenario), right,
            [&](const Row& row) { return goal_cell(record, row); });
  if (record.results.size() > 1 || !record.results.front().rank)
    rows.cells("time over best", left, [](const Row& row) { return standing_cell(row, true); });
  if (!are_all_alike(record))
    rows.cells("answers", left, [&](const Row& row) { return answers_cell(record, row); });
  rows.table.end_essentials();
  if (record.method.scenario.frame_s && record.method.scenario.goal != Goal::p99)
    rows.figure("p99", &Row::latency, &Latency::p99_s, format_seconds);
  rows.text("from file", right, [&](const Row& row) {
    return row.stages.empty() || record.workloads[row.workload].ranks_total
               ? ""
               : format_seconds(row.stages.at("total").seconds);
  });
  rows.text("compute alone", right, [](const Row& row) {
    return row.on_device && row.on_device->compute_s ? format_seconds(row.on_device->compute_s->value) : "";
  });
  add_size(rows, record, "file", [](const Row& row) { return row.setup.artifact_bytes; });
  add_size(rows, record, "memory", &Row::peak_bytes);
  return rows.table;
}

Table token_race_table(const Record& record) {
  RowTable rows(record, [](const Row&) { return true; });
  add_token_speeds(rows);
  rows.cells("time over best", left, [](const Row& row) { return standing_cell(row, true); });
  rows.cells("mean KL", right, [](const Row& row) {
    if (!row.agreement) return Cell{};
    const std::string kl = row.agreement->kl ? fmt::format("{:.2g}", *row.agreement->kl) : "";
    return row.agrees()                              ? Cell{kl}
           : row.agreement->verdict == Verdict::fail ? Cell{"✗ " + kl, Tone::bad}
                                                     : Cell{"? " + kl, Tone::warning};
  });
  rows.table.end_essentials();
  add_bits_per_weight(rows);
  add_size(rows, record, "memory", &Row::peak_bytes);
  return rows.table;
}

/// It has a line for each candidate and a column for each workload.
Table sweep_table(const Record& record) {
  std::map<std::string, const Row*> firsts;
  std::map<std::pair<std::string, std::size_t>, const Row*> all;
  for (const Row& row : record.results) {
    firsts.try_emplace(row.name, &row);
    all.try_emplace({row.name, row.workload}, &row);
  }
  RowTable rows(
      record, [&](const Row& row) { return firsts.at(row.name) == &row; }, false);
  const Names names(record);
  for (std::size_t workload = 0; workload < record.workloads.size(); ++workload) {
    rows.cells(names.workload(workload), right, [&](const Row& first) {
      const auto found = all.find({first.name, workload});
      if (found == all.end()) return Cell{};
      const Row& row = *found->second;
      Cell cell =
          row.rank == Rank::best ? Cell{goal_cell(record, row), Tone::good} : standing_cell(row, false);
      if (row.rank && (!row.agrees() || !row.suspicion.empty())) cell = {cell.text + "?", Tone::warning};
      return cell;
    });
  }
  return rows.table;
}

/// Its lines are numbered as --pick counts them, and each says what it changes.
Table finalists_table(const Record& record) {
  Table::Rows lines;
  for (const Row& row : record.results) {
    const Finalist& finalist = record.tuning->finalists[lines.size()];
    const auto cost = lines.empty() || !row.latency || !record.results.front().latency
                          ? std::nullopt
                          : ratio_between(record, row, record.results.front());
    const std::string change = finalist.parent && finalist.choice != row.backend
                                   ? fmt::format("{} with {}", *finalist.parent + 1, finalist.choice)
                                   : row.backend + (lines.empty() ? ", the default" : "");
    lines.push_back({{std::to_string(lines.size() + 1)},
                     {change, record.ships(row) ? Tone::strong : Tone::plain},
                     row.latency ? Cell{goal_cell(record, row)} : standing_cell(row, false),
                     {cost && !cost->is_vague() ? with_span(cost->inverse()) : ""},
                     are_all_alike(record) ? Cell{} : answers_cell(record, row),
                     {record.ships(row) ? "ship" : "", Tone::good}});
  }
  return {{"", "finalist", goal_heading(record.method.scenario), "speed-up", "answers", ""}, "><><<<", lines};
}

std::vector<KeyFigure> key_figures(const Record& record, const Row& row) {
  const Names names(record);
  std::vector<KeyFigure> figures{
      {goal_heading(record.method.scenario), goal_cell(record, row), names.in_full(row)}};
  if (row.generation)
    figures.push_back({"tokens/s", format_rate(row.generation->tokens_per_s),
                       "after a first token in " + format_seconds(row.generation->first_token_s)});
  const Row* other = record.tuning ? &record.results.front() : runner_up(record, row);
  if (other != nullptr && other != &row && other->latency) {
    const auto gain = ratio_between(record, *other, row);
    const std::string rival = record.tuning ? "the default" : names.in_full(*other);
    KeyFigure figure{"gain", "none shown", "over " + rival};
    if (gain && is_shown_slower(record, *other, row)) {
      figure.value = gain->is_vague() && gain->low <= 1 ? "too unsteady to say" : format_ratio(*gain);
      if (!gain->is_vague()) figure.detail += " (" + format_span(*gain) + ")";
    }
    figures.push_back(figure);
  }
  if (row.agreement) {
    const bool has_change = row.accuracy && row.accuracy->change && row.accuracy->change->value.value != 0;
    figures.push_back(
        {"answers", answers_in_brief(record, row),
         has_change ? "change: " + format_interval(row.accuracy->metric, row.accuracy->change->value, true)
         : row.accuracy ? "on your labels"
                        : "against the reference"});
  }
  if (row.setup.artifact_bytes)
    figures.push_back({"file", format_bytes(*row.setup.artifact_bytes), "the converted model"});
  if (row.peak_bytes) figures.push_back({"memory", format_bytes(*row.peak_bytes), "the process's peak"});
  return figures;
}

}  // namespace

std::string ranking_figure(const Record& record, const Row& row) {
  return goal_cell(record, row) + (record.method.scenario.goal == Goal::throughput ? "/s" : "");
}

const Row* runner_up(const Record& record, const Row& shipped) {
  const Row* second = nullptr;
  for (const Row& row : record.results) {
    if (&row != &shipped && record.race_of(row) == record.race_of(shipped) && row.versus_best &&
        !rejection(record, row) && (second == nullptr || row.versus_best->value < second->versus_best->value))
      second = &row;
  }
  return second;
}

FirstScreen first_screen_of(const Record& record) {
  FirstScreen screen;
  const bool is_sweep = record.workloads.size() > 1 && !record.method.scenario.picks_batch &&
                        !record.tuning && !record.is_of_generation();
  if (!record.results.empty())
    screen.table = record.tuning               ? finalists_table(record)
                   : is_sweep                  ? sweep_table(record)
                   : record.is_of_generation() ? token_race_table(record)
                                               : race_table(record);
  const auto is_paired = [&](const Row& row) { return paired_cost_s(record, row).has_value(); };
  if (is_sweep) {
    screen.key = fmt::format("The best row has its {}, and each other its time over the best's.",
                             goal_heading(record.method.scenario));
  } else if (record.is_of_generation()) {
    screen.key = "Rows are ranked by the time of a whole query.";
  } else if (std::ranges::any_of(record.results, is_paired)) {
    screen.key = "≈ follows from the ratio, since the machine's speed changed during the race.";
  }
  for (const Decision& decision : record.decisions) {
    const bool is_last = &decision == &record.decisions.back();
    // Why a workload has nothing to ship is said only by its own decision.
    if (is_last || (!decision.ship && decision.ground != Ground::nothing_ran))
      screen.verdict.push_back(decision.text);
    if (is_last) screen.caveats = mapped(decision.caveats, &Caveat::text);
  }
  // Where the winner depends on the workload, no one row stands for the run.
  if (!record.decisions.empty() && record.decisions.back().ship)
    screen.figures = key_figures(record, record.results[*record.decisions.back().ship]);
  append(screen.verdict, judge_gate(record).sentences);
  return screen;
}

}  // namespace bakeoff
