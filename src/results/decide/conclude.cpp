#include "results/decide/conclude.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/lists.hpp"
#include "base/stats/summary.hpp"
#include "results/decide/decide.hpp"
#include "results/decide/devices.hpp"
#include "results/decide/scores.hpp"
#include "results/decide/stages.hpp"
#include "results/decide/suspicion.hpp"

namespace bakeoff {
namespace {

Latency latency_of(const Row& row, const Slices& slices) {
  Latency latency;
  const std::vector<double> times_s = calls_s(slices);
  bool grouped = false;
  for (const Slice* slice : slices) {
    latency.calls += slice->samples_ns.size() * slice->group;
    latency.cpu_s += slice->cpu_s;
    grouped = grouped || slice->group > 1;
  }
  latency.cpu_s /= static_cast<double>(latency.calls);
  // A small photo fits more calls into its slice, which must not give it more weight.
  const auto slices_s = mapped(row.slices, &Slice::median_s);
  latency.median_s = median(row.pipeline.empty() ? times_s : slices_s);
  latency.per_sample_s = latency.median_s / static_cast<double>(std::max<std::int64_t>(1, row.batch));
  latency.min_s = std::ranges::min(times_s);
  latency.mean_s = mean(times_s);
  // A group's mean hides its slow calls.
  if (!grouped && latency.calls >= calls_for_p90) latency.p90_s = quantile(times_s, 0.9);
  if (!grouped && latency.calls >= calls_for_p99) latency.p99_s = quantile(times_s, 0.99);
  return latency;
}

/// Returns by how much other programs may have raised a slice's score. `least_ns` is the row's fastest call.
double stretch_of(const Scenario& scenario, const Row& row, const Slice& slice, double least_ns) {
  if (slice.preempted_share == 0) return 0;
  if (slice.traffic) return -std::log1p(-slice.preempted_share);
  const std::vector<double> times_ns(slice.samples_ns.begin(), slice.samples_ns.end());
  // A tail may be the row's own, so it loses no more than all of the slice's waits.
  const double slowest_ns = std::ranges::max(times_ns), median_ns = median(times_ns);
  const double lost_ns = mean(times_ns) * static_cast<double>(times_ns.size()) * slice.preempted_share;
  const double tail_stretch =
      scenario.is_pooled() ? std::log(slowest_ns / std::max(median_ns, slowest_ns - lost_ns)) : 0;
  double alone_ns = mean(times_ns) * (1 - slice.preempted_share);
  // Threads that spin while they wait for one that was pre-empted lose time that no counter shows.
  if (row.threads > 1 && row.pipeline.empty() && slice.preempted_share > 0.1)
    alone_ns = std::min(alone_ns, least_ns * static_cast<double>(slice.group));
  return tail_stretch + std::max(0.0, std::log(median_ns / alone_ns));
}

std::vector<Generation> generations_of(const Record& record, const std::vector<const Row*>& rows,
                                       bool of_totals = false) {
  const Scenario& scenario = record.method.scenario;
  // On a quiet machine, threads wait only to wake up or for their own children, which is part of their cost.
  const bool is_loaded = !load_warnings(record).empty();
  std::vector<Generation> generations;
  for (std::size_t candidate = 0; candidate < rows.size(); ++candidate) {
    double least_ns = HUGE_VAL;
    for (const Slice& slice :
         std::span(rows[candidate]->slices).first(is_loaded ? rows[candidate]->slices.size() : 0))
      least_ns = std::min(least_ns, static_cast<double>(std::ranges::min(slice.samples_ns)) /
                                        static_cast<double>(slice.group));
    const bool interleaved = record.workloads[rows[candidate]->workload].interleaved;
    for (const Slice* ranked : ranked_slices(scenario, *rows[candidate])) {
      const Slice& slice = *ranked;
      generations.resize(std::max(generations.size(), slice.generation + 1), {.interleaved = interleaved});
      auto& rounds = generations[slice.generation].rounds;
      rounds.resize(std::max(rounds.size(), slice.round + 1), Round(rows.size(), std::nan("")));
      if (!rows[candidate]->pipeline.empty()) {
        generations[slice.generation].inputs.resize(rounds.size());
        generations[slice.generation].inputs[slice.round] = slice.call;
      }
      rounds[slice.round][candidate] = of_totals ? std::log(stage_median_s(slice, "total"))
                                                 : slice_score(scenario, *rows[candidate], slice);
      if (!is_loaded) continue;
      auto& stretches = generations[slice.generation].stretches;
      stretches.resize(rounds.size(), Round(rows.size()));
      stretches[slice.round][candidate] = stretch_of(scenario, *rows[candidate], slice, least_ns);
    }
  }
  for (std::size_t index = 0; !of_totals && index < generations.size(); ++index)
    generations[index].pooled = pooled_scores(scenario, rows, index);
  return generations;
}

std::optional<Ratio> ratio_of(const Standings& standings, std::size_t candidate, std::size_t against) {
  const auto comparison = standings.compare(candidate, against);
  if (!comparison) return std::nullopt;
  const double half_width = candidate == against ? 0 : comparison->half_width;
  return Ratio{std::exp(comparison->estimate), std::exp(comparison->estimate - half_width),
               std::exp(comparison->estimate + half_width), comparison->generations,
               comparison->load_dependent};
}

double whole_cost_s(const Row& row) { return row.setup.launch_s() + row.setup.convert_s.value_or(0); }

/// Against the row that is cheapest to set up, for each row that is proven faster than it.
void add_break_even(const std::vector<Row*>& rows, const std::vector<std::size_t>& eligible,
                    const Standings& standings) {
  const std::size_t cheapest =
      std::ranges::min(eligible, {}, [&](std::size_t candidate) { return whole_cost_s(*rows[candidate]); });
  const Row& against = *rows[cheapest];
  for (const std::size_t candidate : eligible) {
    if (standings.rank(cheapest, candidate) != Rank::slower) continue;
    Row& row = *rows[candidate];
    const double saving_s =
        row.latency->median_s * std::expm1(standings.compare(cheapest, candidate)->estimate);
    const auto calls = [&](double extra_s) {
      return static_cast<std::uint64_t>(std::ceil(std::clamp(extra_s / saving_s, 0.0, 1e18)));
    };
    row.break_even = {against.name, calls(row.setup.launch_s() - against.setup.launch_s()),
                      calls(whole_cost_s(row) - whole_cost_s(against))};
  }
}

void conclude_generation(Row& row, const WorkloadRecord& workload) {
  TextGeneration& own = *row.generation;
  const StageTime &first = row.stages.at(prefill_stage), &rest = row.stages.at(steps_stage);
  const auto steps = static_cast<double>(workload.new_tokens - 1);
  std::tie(own.first_token_s, own.first_token_low_s, own.first_token_high_s) =
      std::tie(first.seconds, first.low, first.high);
  std::tie(own.tokens_per_s, own.tokens_per_s_low, own.tokens_per_s_high) =
      std::tuple(steps / rest.seconds, steps / rest.high, steps / rest.low);
}

void conclude_race(Record& record, std::size_t race) {
  const Scenario& scenario = record.method.scenario;
  std::vector<Row*> rows;
  std::vector<double> median_s;
  std::vector<std::size_t> eligible;
  for (Row& row : record.results) {
    if (record.race_of(row) != race) continue;
    row.service.reset();
    row.latency.reset();
    row.ratio = row.versus_best = row.end_to_end = std::nullopt;
    row.stages.clear();
    row.rank.reset();
    row.break_even.reset();
    if (row.slices.empty()) continue;
    row.latency = latency_of(row, ranked_slices(scenario, row));
    row.service = service_of(scenario, row);
    if (row.status == Status::ok) eligible.push_back(rows.size());
    rows.push_back(&row);
    median_s.push_back(goal_cost_s(scenario, row));
  }
  const auto generations = generations_of(record, {rows.begin(), rows.end()});
  const Standings standings(generations, rows.size(), record.method.judging);
  for (std::size_t candidate = 0; candidate < rows.size(); ++candidate)
    rows[candidate]->ratio = ratio_of(standings, candidate, 0);
  const bool has_stages =
      !rows.empty() && std::ranges::none_of(rows, [](const Row* row) { return row->stage_names.empty(); });
  if (has_stages) conclude_stages(rows, record.method.judging);
  for (Row* row : rows) {
    if (row->generation) conclude_generation(*row, record.workloads[row->workload]);
    if (row->on_device) conclude_device(*row, record.method.judging);
  }
  if (eligible.empty()) return;

  const std::size_t best = standings.best(eligible, median_s);
  for (std::size_t candidate = 0; candidate < rows.size(); ++candidate)
    rows[candidate]->versus_best = ratio_of(standings, candidate, best);
  for (const std::size_t candidate : eligible)
    rows[candidate]->rank = standings.rank_in(eligible, candidate, best);
  if (scenario.goal == Goal::median) add_break_even(rows, eligible, standings);
  if (!has_stages) return;
  const auto totals = generations_of(record, {rows.begin(), rows.end()}, true);
  for (std::size_t candidate = 0; candidate < rows.size(); ++candidate)
    rows[candidate]->end_to_end =
        ratio_of(Standings(totals, rows.size(), record.method.judging), candidate, best);
}

/// The race that some rows were in. They are its first candidates, in their order.
struct Rerun {
  Rerun(const Record& record, std::vector<const Row*> first)
      : rows(with_rivals(record, std::move(first))),
        generations(generations_of(record, rows)),
        standings(generations, rows.size(), record.method.judging) {}
  Rerun(const Rerun&) = delete;

  static std::vector<const Row*> with_rivals(const Record& record, std::vector<const Row*> rows) {
    const std::set<const Row*> first(rows.begin(), rows.end());
    for (const Row& other : record.results) {
      if (record.race_of(other) == record.race_of(*rows[0]) && !other.slices.empty() &&
          !first.contains(&other))
        rows.push_back(&other);
    }
    return rows;
  }

  const std::vector<const Row*> rows;
  const std::vector<Generation> generations;
  const Standings standings;
};

}  // namespace

std::optional<Ratio> ratio_between(const Record& record, const Row& row, const Row& against) {
  return ratio_of(Rerun(record, {&row, &against}).standings, 0, 1);
}

bool is_shown_slower(const Record& record, const Row& row, const Row& against) {
  return Rerun(record, {&row, &against}).standings.rank(0, 1) == Rank::slower;
}

std::vector<Placing> placings_among(const Record& record, const std::vector<std::size_t>& rows) {
  if (rows.empty()) return {};
  std::vector<const Row*> candidates;
  std::vector<std::size_t> eligible;
  std::vector<double> costs_s;
  for (const std::size_t row : rows) {
    eligible.push_back(candidates.size());
    costs_s.push_back(goal_cost_s(record.method.scenario, *candidates.emplace_back(&record.results[row])));
  }
  const Rerun race(record, candidates);
  const std::size_t best = race.standings.best(eligible, costs_s);
  auto placings = mapped(eligible, [&](const std::size_t candidate) {
    return Placing{rows[candidate], race.standings.rank_in(eligible, candidate, best),
                   ratio_of(race.standings, candidate, best)};
  });
  std::ranges::stable_sort(placings, {}, [](const Placing& placing) {
    return std::pair(placing.rank != Rank::best, placing.ratio.value_or(Ratio{HUGE_VAL}).value);
  });
  return placings;
}

void conclude(Record& record) {
  for (std::size_t race = 0; race < record.workloads.size(); ++race) conclude_race(record, race);
  mark_suspicions(record);
  record.decisions = decide(record);
  if (record.tuning) record.tuning->winner = record.decisions.back().ship;
  record.warnings = warnings_for(record);
}

}  // namespace bakeoff
