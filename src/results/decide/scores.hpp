// A scenario ranks by these scores. A score is the log of a cost in seconds, so less is better.
#pragma once

#include <array>
#include "base/stats/queue.hpp"
#include "results/record/record.hpp"

namespace bakeoff {

using Slices = std::vector<const Slice*>;

/// All slices rank, except in a sustained turn, where only the last third does, when the machine is hot.
Slices ranked_slices(const Scenario& scenario, const Row& row);

/// Returns the time of a call in each sample of the slices.
std::vector<double> calls_s(const Slices& slices);

double slice_score(const Scenario& scenario, const Row& row, const Slice& slice);

/// Returns whether the row needs more calls in this generation: for a pooled figure, or to tell a stall of
/// its own, which comes again, from one of the machine's.
bool needs_calls(const Scenario& scenario, const Row& row, std::size_t generation);
/// Returns what Generation::pooled takes, which is nothing unless the scenario is pooled.
std::vector<Round> pooled_scores(const Scenario& scenario, const std::vector<const Row*>& rows,
                                 std::size_t generation);

/// Returns the queries that a server answered, in order.
std::vector<Query> queries_of(const Slices& slices);

/// A server is tried in turn at these shares of the rate that the replay gives.
inline constexpr std::array tried_rate_shares{1.0, 0.9, 0.75, 0.5, 0.25};
/// Returns what a server's slices at one rate show.
RateTrial rate_trial(const std::vector<Slice>& slices, const Row& row, double bound_s);

/// Calls back to back have no service.
std::optional<Service> service_of(const Scenario& scenario, const Row& row);

/// Returns the latency that the goal names, which is p99 for throughput, unless it is withheld.
std::optional<double> goal_latency_s(const Scenario& scenario, const Row& row);
/// Returns whether the row has the figure that ranks. A percentile of too few calls is withheld, and a server
/// may hold no rate.
bool has_goal_cost(const Scenario& scenario, const Row& row);
/// The concluded row's cost by the goal, as its table shows it.
double goal_cost_s(const Scenario& scenario, const Row& row);
/// Gives one of the row's figures the interval that follows from its own slices and launches.
Interval with_own_interval(const Method& method, const Row& row, double figure);

/// Returns the row's cost by the goal with that interval, unless it was not timed or the figure is withheld.
std::optional<Interval> goal_interval_s(const Record& record, const Row& row);

/// A timed row's mean call, with two standard errors over its slices.
Interval mean_call_s(const Row& row);
/// Returns whether the goal is the median, and slow calls put this concluded row's mean far above that.
bool hides_slow_calls(const Scenario& scenario, const Row& row);
/// The two figures' errors must be independent. `noise` is a further share by which chance moves the ratio.
Ratio ratio_across(const Interval& cost, const Interval& baseline, double noise = 0);

}  // namespace bakeoff
