#include "pipeline/race/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "results/decide/scores.hpp"

namespace bakeoff {
namespace {

constexpr double scheduled_slice_s = 0.08;
constexpr std::size_t steering_slices = 40;

/// Calls cost more at a low rate, where pools fall asleep, so each slice runs near the rate that the ones
/// before it would have held.
double steered_rate(const Row& row, double call_s, double bound_s) {
  if (row.slices.empty()) return 0.5 * row.concurrency / call_s;
  Slices recent;
  for (const Slice& slice : std::span(row.slices).last(std::min(row.slices.size(), steering_slices)))
    recent.push_back(&slice);
  const auto queries = queries_of(recent);
  const auto lanes = static_cast<std::size_t>(row.concurrency);
  // Below this range slices take too long, and above it their queues never empty.
  const double most = capacity(queries, lanes);
  return std::clamp(held_rate(queries, lanes, bound_s), 0.15 * most, 0.9 * most);
}

}  // namespace

std::size_t least_slice_calls(const Scenario& scenario) {
  return !scenario.is_pooled() && !scenario.frame_s ? 0 : scenario.goal == Goal::p90 ? 4 : 16;
}

TrafficRequest traffic_for(const Scenario& scenario, const Row& row, double call_s, double most_slice_s,
                           std::uint64_t seed) {
  TrafficRequest request{.rate = row.rate_in(scenario).value_or(0),
                         .is_poisson = scenario.pattern == Pattern::server,
                         .seed = seed};
  if (scenario.pattern == Pattern::sustained) {
    request.is_continued = true;
    request.window_s = scenario.duration_s.value() / sustained_windows;
    request.calls = static_cast<std::size_t>(std::ceil(request.rate * request.window_s));
  } else if (scenario.pattern == Pattern::throughput) {
    request.lead_s = std::max(0.01, call_s);
    request.window_s = std::max(0.03, 2 * call_s);
  } else {
    if (scenario.p99_bound_s) request.rate = steered_rate(row, call_s, *scenario.p99_bound_s);
    request.calls = std::clamp(static_cast<std::size_t>(request.rate * scheduled_slice_s),
                               std::max<std::size_t>(1, least_slice_calls(scenario)), std::size_t{256});
    const double most_s = std::max(most_slice_s, 1 / request.rate);
    request.calls = static_cast<std::size_t>(
        std::min(static_cast<double>(request.calls), std::max(1.0, most_s * request.rate)));
    request.window_s = std::min(most_s, std::max(1.0, 4 * static_cast<double>(request.calls) / request.rate));
  }
  return request;
}

}  // namespace bakeoff
