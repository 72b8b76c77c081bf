#include "record/conclude.hpp"

#include <algorithm>
#include <cmath>

#include "record/adoption.hpp"
#include "record/devices.hpp"
#include "record/scores.hpp"
#include "record/stages.hpp"
#include "record/suspicion.hpp"
#include "stats/summary.hpp"

namespace bakeoff {
namespace {

Latency latency_of(const Row& row, const Slices& slices) {
  Latency latency;
  std::vector<double> times_s;
  bool grouped = false;
  for (const Slice* ranked : slices) {
    const Slice& slice = *ranked;
    for (const std::int64_t sample : slice.samples_ns)
      times_s.push_back(static_cast<double>(sample) * 1e-9 / static_cast<double>(slice.group));
    latency.calls += slice.samples_ns.size() * slice.group;
    latency.cpu_s += slice.cpu_s;
    grouped = grouped || slice.group > 1;
  }
  latency.cpu_s /= static_cast<double>(latency.calls);
  // A small photo fits more calls into its slice, which must not give it more weight.
  std::vector<double> slices_s;
  slices_s.reserve(row.slices.size());
  for (const Slice& slice : row.slices) slices_s.push_back(slice.median_s());
  latency.median_s = median(row.pipeline.empty() ? times_s : slices_s);
  latency.per_sample_s = latency.median_s / static_cast<double>(std::max<std::int64_t>(1, row.batch));
  latency.min_s = std::ranges::min(times_s);
  latency.mean_s = mean(times_s);
  // A group's mean hides its slow calls.
  if (!grouped && latency.calls >= calls_for_p90) latency.p90_s = quantile(times_s, 0.9);
  if (!grouped && latency.calls >= calls_for_p99) latency.p99_s = quantile(times_s, 0.99);
  return latency;
}

std::vector<Generation> generations_of(const Record& record, const std::vector<const Row*>& rows,
                                       bool of_totals = false) {
  const Scenario& scenario = record.method.scenario;
  std::vector<Generation> generations;
  for (std::size_t entrant = 0; entrant < rows.size(); ++entrant) {
    const bool interleaved = record.workloads[rows[entrant]->workload].interleaved;
    for (const Slice* ranked : ranked_slices(scenario, *rows[entrant])) {
      const Slice& slice = *ranked;
      generations.resize(std::max(generations.size(), slice.generation + 1), {.interleaved = interleaved});
      auto& rounds = generations[slice.generation].rounds;
      rounds.resize(std::max(rounds.size(), slice.round + 1), Round(rows.size(), std::nan("")));
      if (!rows[entrant]->pipeline.empty()) {
        generations[slice.generation].inputs.resize(rounds.size());
        generations[slice.generation].inputs[slice.round] = slice.call;
      }
      rounds[slice.round][entrant] =
          of_totals ? std::log(stage_median_s(slice, "total")) : slice_score(scenario, *rows[entrant], slice);
    }
  }
  for (std::size_t index = 0; !of_totals && index < generations.size(); ++index)
    generations[index].pooled = pooled_scores(scenario, rows, index);
  return generations;
}

std::optional<Ratio> ratio_of(const Standings& standings, std::size_t entrant, std::size_t against) {
  const auto comparison = standings.compare(entrant, against);
  if (!comparison) return std::nullopt;
  const double half_width = entrant == against ? 0 : comparison->half_width;
  return Ratio{std::exp(comparison->estimate), std::exp(comparison->estimate - half_width),
               std::exp(comparison->estimate + half_width), comparison->generations,
               comparison->load_dependent};
}

double launch_cost_s(const Row& row) {
  return row.setup.start_s.value_or(0) + row.setup.load_s.value_or(0) + row.setup.first_call_s.value_or(0);
}
double whole_cost_s(const Row& row) { return launch_cost_s(row) + row.setup.convert_s.value_or(0); }

/// Against the row that is cheapest to set up, for each row that is proven faster than it.
void add_break_even(const std::vector<Row*>& rows, const std::vector<std::size_t>& field,
                    const Standings& standings) {
  const std::size_t cheapest =
      std::ranges::min(field, {}, [&](std::size_t entrant) { return whole_cost_s(*rows[entrant]); });
  const Row& against = *rows[cheapest];
  for (const std::size_t entrant : field) {
    if (standings.rank(cheapest, entrant) != Rank::slower) continue;
    Row& row = *rows[entrant];
    const double saving_s =
        row.latency->median_s * std::expm1(standings.compare(cheapest, entrant)->estimate);
    const auto calls = [&](double extra_s) {
      return static_cast<std::uint64_t>(std::ceil(std::clamp(extra_s / saving_s, 0.0, 1e18)));
    };
    row.break_even = {against.name, calls(launch_cost_s(row) - launch_cost_s(against)),
                      calls(whole_cost_s(row) - whole_cost_s(against))};
  }
}

void conclude_heat(Record& record, std::size_t heat) {
  const Scenario& scenario = record.method.scenario;
  std::vector<Row*> rows;
  std::vector<double> median_s;
  std::vector<std::size_t> field;
  for (Row& row : record.results) {
    if (record.heat_of(row) != heat) continue;
    row.service.reset();
    row.latency.reset();
    row.ratio = row.versus_best = row.end_to_end = std::nullopt;
    row.stages.clear();
    row.rank.reset();
    row.break_even.reset();
    if (row.slices.empty()) continue;
    row.latency = latency_of(row, ranked_slices(scenario, row));
    row.service = service_of(scenario, row);
    if (row.status == Status::ok) field.push_back(rows.size());
    rows.push_back(&row);
    median_s.push_back(goal_cost_s(scenario, row));
  }
  const auto generations = generations_of(record, {rows.begin(), rows.end()});
  const Standings standings(generations, rows.size(), record.method.judging);
  for (std::size_t entrant = 0; entrant < rows.size(); ++entrant)
    rows[entrant]->ratio = ratio_of(standings, entrant, 0);
  const bool has_stages =
      !rows.empty() && std::ranges::none_of(rows, [](const Row* row) { return row->pipeline.empty(); });
  if (has_stages) conclude_stages(rows, record.method.judging);
  for (Row* row : rows) {
    if (row->on_device) conclude_device(*row, record.method.judging);
  }
  if (field.empty()) return;

  const std::size_t best = standings.best(field, median_s);
  for (std::size_t entrant = 0; entrant < rows.size(); ++entrant)
    rows[entrant]->versus_best = ratio_of(standings, entrant, best);
  for (const std::size_t entrant : field) rows[entrant]->rank = standings.rank(entrant, best);
  if (scenario.goal == Goal::median) add_break_even(rows, field, standings);
  if (!has_stages) return;
  const auto totals = generations_of(record, {rows.begin(), rows.end()}, true);
  for (std::size_t entrant = 0; entrant < rows.size(); ++entrant)
    rows[entrant]->end_to_end =
        ratio_of(Standings(totals, rows.size(), record.method.judging), entrant, best);
}

}  // namespace

std::optional<Ratio> ratio_between(const Record& record, const Row& row, const Row& against) {
  std::vector<const Row*> rows{&row, &against};
  for (const Row& other : record.results) {
    if (record.heat_of(other) == record.heat_of(row) && !other.slices.empty() && &other != &row &&
        &other != &against)
      rows.push_back(&other);
  }
  const auto generations = generations_of(record, rows);
  return ratio_of(Standings(generations, rows.size(), record.method.judging), 0, 1);
}

void conclude(Record& record) {
  for (std::size_t heat = 0; heat < record.workloads.size(); ++heat) conclude_heat(record, heat);
  for (Row& row : record.results) row.suspicion = suspicion_of(record, row);
  if (record.tuning) record.tuning->winner = adopt(record);
  record.warnings = warnings_for(record);
}

}  // namespace bakeoff
