#include "results/decide/scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/random.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t resamples = 40, most_slices_for_stalls = 120;
/// A server that holds no rate ranks as one that holds this share of its capacity.
constexpr double least_held_share = 1e-4;

std::size_t least_calls(const Scenario& scenario) {
  return scenario.goal == Goal::p90 ? calls_for_p90 : calls_for_p99;
}
std::size_t lanes_of(const Row& row) { return static_cast<std::size_t>(row.concurrency); }
double samples_of(const Row& row) { return static_cast<double>(std::max<std::int64_t>(1, row.batch)); }

/// Returns what the slice's calls took, less what other programs cost them. While one of a call's threads
/// waits for a CPU, the others wait for it, so the loss counts once for each CPU that the call keeps busy.
double undisturbed_s(const Slice& slice) {
  const auto count = static_cast<double>(slice.samples_ns.size());
  const double all_s =
      static_cast<double>(std::reduce(slice.samples_ns.begin(), slice.samples_ns.end())) * 1e-9;
  const double fastest_s = static_cast<double>(std::ranges::min(slice.samples_ns)) * 1e-9;
  const double busy_cpus = std::max(1.0, slice.cpu_s / (all_s * (1 - slice.preempted_share)));
  return std::max(all_s * (1 - slice.preempted_share * busy_cpus),
                  count * fastest_s * (1 - slice.preempted_share));
}

Slices slices_in(const Scenario& scenario, const Row& row, std::size_t generation) {
  Slices slices = ranked_slices(scenario, row);
  std::erase_if(slices, [&](const Slice* slice) { return slice->generation != generation; });
  return slices;
}

bool lacks_calls(const Scenario& scenario, const Row& row, std::size_t generation) {
  if (!scenario.is_pooled()) return false;
  std::size_t calls = 0;
  for (const Slice* slice : slices_in(scenario, row, generation)) calls += slice->samples_ns.size();
  return calls < least_calls(scenario);
}

/// Photos differ in cost by design, and a sustained turn's first calls are not ranked.
bool ranks_median_alone(const Scenario& scenario, const Row& row) {
  return scenario.goal == Goal::median && row.pipeline.empty() &&
         (scenario.pattern == Pattern::back_to_back || scenario.pattern == Pattern::paced);
}

double pooled_score(const Scenario& scenario, const Row& row, const Slices& slices) {
  if (!scenario.p99_bound_s)
    return std::log(quantile(calls_s(slices), scenario.goal == Goal::p90 ? 0.9 : 0.99));
  const auto queries = queries_of(slices);
  return -std::log(std::max(held_rate(queries, lanes_of(row), *scenario.p99_bound_s),
                            least_held_share * capacity(queries, lanes_of(row))));
}

void add_server_figures(const Scenario& scenario, const Row& row, const Slices& slices, Service& service) {
  double arrivals = 0, span_s = 0;
  for (const Slice* slice : slices) {
    arrivals += static_cast<double>(slice->samples_ns.size());
    span_s += static_cast<double>(slice->samples_ns.size()) / slice->traffic->rate;
  }
  const auto queries = queries_of(slices);
  service.offered_per_s = arrivals / span_s;
  service.busy_share = arrivals / span_s / capacity(queries, lanes_of(row));
  if (scenario.p99_bound_s && arrivals >= calls_for_p99)
    service.held_per_s = held_rate(queries, lanes_of(row), *scenario.p99_bound_s);
  if (const std::size_t count = row.rate_trials.size(); row.has_confirmed_rate()) {
    service.held_per_s = row.rate_trials.back().rate;
  } else if (count > 0) {
    service.held_per_s =
        count < tried_rate_shares.size() ? row.rate_trials.front().rate * tried_rate_shares[count] : 0;
  }
}

void add_heat_figures(const Row& row, Service& service) {
  Slices early;
  for (const Slice& slice : row.slices) {
    if (early.size() <= (row.slices.size() - 1) / 10) early.push_back(&slice);
    service.temperature_c = std::max(service.temperature_c, slice.traffic->temperature_c);
    // Bits 1 to 3 say that a Raspberry Pi is holding its clock down now.
    service.was_throttled =
        service.was_throttled || (slice.traffic->board_throttle_flags.value_or(0) & 0xe) != 0;
  }
  service.early_median_s = median(calls_s(early));
}

}  // namespace

Slices ranked_slices(const Scenario& scenario, const Row& row) {
  Slices slices;
  for (std::size_t i = scenario.pattern == Pattern::sustained ? row.slices.size() * 2 / 3 : 0;
       i < row.slices.size(); ++i)
    slices.push_back(&row.slices[i]);
  return slices;
}

std::vector<double> calls_s(const Slices& slices) {
  std::vector<double> times_s;
  for (const Slice* slice : slices) {
    for (const std::int64_t sample : slice->samples_ns)
      times_s.push_back(static_cast<double>(sample) * 1e-9 / static_cast<double>(slice->group));
  }
  return times_s;
}

double slice_score(const Scenario& scenario, const Row& row, const Slice& slice) {
  if (scenario.p99_bound_s) return -std::log(capacity(queries_of({&slice}), lanes_of(row)));
  if (scenario.pattern != Pattern::throughput || slice.traffic->completed <= 0)
    return std::log(slice.median_s());
  return std::log(slice.traffic->window_s / slice.traffic->completed / samples_of(row));
}

bool needs_calls(const Scenario& scenario, const Row& row, std::size_t generation) {
  if (scenario.frame_s && scenario.pattern == Pattern::back_to_back && generation == 0 &&
      calls_s(ranked_slices(scenario, row)).size() < calls_for_p99)
    return true;
  if (!ranks_median_alone(scenario, row)) return lacks_calls(scenario, row, generation);
  if (generation > 0 || row.slices.empty() || row.slices.size() >= most_slices_for_stalls) return false;
  const auto times_s = calls_s(ranked_slices(scenario, row));
  const Interval mean_s = mean_call_s(row);
  const double median_s = median(times_s);
  return mean_s.value > 2 * median_s && mean_s.low < mean_s.value / 1.6;
}

std::vector<Round> pooled_scores(const Scenario& scenario, const std::vector<const Row*>& rows,
                                 std::size_t generation) {
  if (!scenario.is_pooled()) return {};
  std::vector<Round> scores(1 + resamples, Round(rows.size(), std::nan("")));
  for (std::size_t candidate = 0; candidate < rows.size(); ++candidate) {
    if (lacks_calls(scenario, *rows[candidate], generation)) continue;
    const Slices slices = slices_in(scenario, *rows[candidate], generation);
    scores[0][candidate] = pooled_score(scenario, *rows[candidate], slices);
    // One seed draws the same rounds for every candidate, which keeps them paired.
    Random random(generation);
    for (std::size_t resample = 1; resample <= resamples; ++resample) {
      Slices drawn(slices.size());
      for (const Slice*& slice : drawn) slice = slices[random.below(slices.size())];
      scores[resample][candidate] = pooled_score(scenario, *rows[candidate], drawn);
    }
  }
  return scores;
}

std::vector<Query> queries_of(const Slices& slices) {
  std::vector<Query> queries;
  for (const Slice* slice : slices) {
    const SliceTraffic& traffic = slice->traffic.value();
    for (std::size_t call = 0; call < traffic.busy_ns.size() && traffic.busy_ns[call] > 0; ++call) {
      const std::int64_t gap_ns = traffic.arrivals_ns[call] - (call == 0 ? 0 : traffic.arrivals_ns[call - 1]);
      queries.push_back({static_cast<double>(gap_ns) * 1e-9 * traffic.rate,
                         static_cast<double>(traffic.busy_ns[call]) * 1e-9});
    }
  }
  return queries;
}

RateTrial rate_trial(const std::vector<Slice>& slices, const Row& row, double bound_s) {
  Slices all;
  for (const Slice& slice : slices) all.push_back(&slice);
  const auto times_s = calls_s(all);
  const double rate = slices.front().traffic.value().rate, p99_s = quantile(times_s, 0.99);
  return {rate, p99_s, times_s.size(), p99_s <= bound_s && rate < capacity(queries_of(all), lanes_of(row))};
}

std::optional<Service> service_of(const Scenario& scenario, const Row& row) {
  if (scenario.pattern == Pattern::back_to_back) return std::nullopt;
  Service service;
  const Slices slices = ranked_slices(scenario, row);
  if (scenario.pattern == Pattern::server) {
    add_server_figures(scenario, row, slices, service);
  } else if (const auto rate = row.rate_in(scenario)) {
    const auto times_s = calls_s(slices);
    const auto late = std::ranges::count_if(times_s, [&](double time_s) { return time_s * *rate > 1; });
    service.late_share = static_cast<double>(late) / static_cast<double>(times_s.size());
    service.busy_share = mean(times_s) * *rate;
  } else {
    double completed = 0, wall_s = 0;
    for (const Slice* slice : slices) {
      completed += slice->traffic->completed;
      wall_s += slice->traffic->window_s;
    }
    service.samples_per_s = completed * samples_of(row) / wall_s;
  }
  if (scenario.pattern == Pattern::sustained) add_heat_figures(row, service);
  return service;
}

std::optional<double> goal_latency_s(const Scenario& scenario, const Row& row) {
  if (!row.latency) return std::nullopt;
  if (scenario.goal == Goal::median) return row.latency->median_s;
  return scenario.goal == Goal::p90 ? row.latency->p90_s : row.latency->p99_s;
}

bool has_goal_cost(const Scenario& scenario, const Row& row) {
  if (scenario.goal != Goal::throughput) return goal_latency_s(scenario, row).has_value();
  return row.latency && row.service && std::isfinite(goal_cost_s(scenario, row));
}

double goal_cost_s(const Scenario& scenario, const Row& row) {
  if (scenario.goal != Goal::throughput)
    return goal_latency_s(scenario, row).value_or(row.latency.value().median_s);
  const Service& service = row.service.value();
  return 1 / service.samples_per_s.value_or(service.held_per_s.value_or(0));
}

Interval with_own_interval(const Method& method, const Row& row, double figure) {
  std::vector<Generation> generations;
  for (const Slice* slice : ranked_slices(method.scenario, row)) {
    generations.resize(std::max(generations.size(), slice->generation + 1));
    generations[slice->generation].rounds.push_back({slice_score(method.scenario, row, *slice), 0});
  }
  // A tail scatters far more than the slices' medians do.
  for (std::size_t index = 0; index < generations.size(); ++index) {
    generations[index].pooled = pooled_scores(method.scenario, {&row}, index);
    for (Round& scores : generations[index].pooled) scores.push_back(0);
  }
  const double half_width =
      Standings(generations, 1, method.judging).compare(0, 1).value_or(Comparison{}).half_width;
  return {figure, figure * std::exp(-half_width), figure * std::exp(half_width)};
}

std::optional<Interval> goal_interval_s(const Record& record, const Row& row) {
  if (!has_goal_cost(record.method.scenario, row)) return std::nullopt;
  return with_own_interval(record.method, row, goal_cost_s(record.method.scenario, row));
}

Interval mean_call_s(const Row& row) {
  std::vector<std::pair<double, double>> sums;
  double all_s = 0, calls = 0, squares = 0;
  for (const Slice& slice : row.slices) {
    sums.emplace_back(undisturbed_s(slice), static_cast<double>(slice.samples_ns.size() * slice.group));
    all_s += sums.back().first;
    calls += sums.back().second;
  }
  for (const auto& [own_s, own_calls] : sums) squares += std::pow(own_s - own_calls * all_s / calls, 2);
  const double half_width = 2 * std::sqrt(squares) / all_s, mean_s = all_s / calls;
  return {mean_s, mean_s * std::exp(-half_width), mean_s * std::exp(half_width)};
}

bool hides_slow_calls(const Scenario& scenario, const Row& row) {
  return ranks_median_alone(scenario, row) && row.latency && !row.slices.empty() &&
         row.latency->mean_s > 1.5 * row.latency->median_s &&
         mean_call_s(row).low > 1.25 * row.latency->median_s;
}

Ratio ratio_across(const Interval& cost, const Interval& baseline, double noise) {
  const double value = cost.value / baseline.value;
  const double half_width = std::hypot(std::log(cost.high / cost.value),
                                       std::log(baseline.high / baseline.value), std::log1p(noise));
  return {value, value * std::exp(-half_width), value * std::exp(half_width)};
}

}  // namespace bakeoff
