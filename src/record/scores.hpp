// What a scenario ranks by. A score is the log of a cost in seconds, so less is better.
#pragma once

#include "record/record.hpp"
#include "stats/queue.hpp"

namespace bakeoff {

using Slices = std::vector<const Slice*>;

/// Of a sustained turn, the last third, when the machine is hot. Otherwise all.
Slices ranked_slices(const Scenario& scenario, const Row& row);

double slice_score(const Scenario& scenario, const Row& row, const Slice& slice);

/// Whether the row has too few calls in this generation for a pooled figure.
bool lacks_calls(const Scenario& scenario, const Row& row, std::size_t generation);
/// For Generation::pooled. Empty unless the scenario is pooled.
std::vector<Round> pooled_scores(const Scenario& scenario, const std::vector<const Row*>& rows,
                                 std::size_t generation);

/// Those that a server answered, in order.
std::vector<Query> queries_of(const Slices& slices);

/// Nothing for calls back to back.
std::optional<Service> service_of(const Scenario& scenario, const Row& row);

/// The latency that the goal names; nothing if it is withheld. For throughput, p99.
std::optional<double> goal_latency_s(const Scenario& scenario, const Row& row);
/// The concluded row's cost by the goal, as its table shows it.
double goal_cost_s(const Scenario& scenario, const Row& row);

}  // namespace bakeoff
