#include "results/store/stored.hpp"

#include <algorithm>

#include <cmath>
#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "results/decide/decide.hpp"

namespace bakeoff {
namespace {

bool suits(const Scenario& scenario, const Slice& slice) {
  const auto is_time = [](std::int64_t time_ns) { return time_ns > 0; };
  if (slice.on_device && !(std::ranges::all_of(slice.on_device->pinned_ns, is_time) &&
                           std::ranges::all_of(slice.on_device->resident_ns, is_time)))
    return false;
  if (scenario.pattern == Pattern::back_to_back) return true;
  if (!slice.traffic) return false;
  const SliceTraffic& traffic = *slice.traffic;
  if (scenario.pattern != Pattern::server) return scenario.rate || traffic.window_s > 0;
  return traffic.rate > 0 && traffic.busy_ns.size() == slice.samples_ns.size() &&
         traffic.busy_ns.front() > 0 && traffic.arrivals_ns.size() == slice.samples_ns.size() &&
         traffic.arrivals_ns.front() >= 0 && std::ranges::is_sorted(traffic.arrivals_ns);
}

void require_consistent_method(const Record& record) {
  const Scenario& scenario = record.method.scenario;
  if ((scenario.p99_bound_s && scenario.pattern != Pattern::server) ||
      (scenario.goal == Goal::throughput) !=
          (scenario.pattern == Pattern::throughput || scenario.p99_bound_s))
    throw InputError("its goal does not suit its scenario");
  if (!record.tuning) return;
  const auto& finalists = record.tuning->finalists;
  bool is_whole = finalists.size() == record.results.size() && !finalists.empty();
  for (std::size_t row = 0; row < finalists.size(); ++row) is_whole = is_whole && finalists[row].parent < row;
  if (const auto winner = record.tuning->winner)
    is_whole = is_whole && *winner < finalists.size() && record.results[*winner].latency &&
               record.results[*winner].agreement;
  is_whole = is_whole && record.tuning->picked < finalists.size();
  if (!is_whole) throw InputError("its finalists do not match its rows");
}

void require_consistent_decisions(const Record& record) {
  for (const Decision& decision : record.decisions) {
    const bool is_timed =
        !decision.ship || (*decision.ship < record.results.size() && record.results[*decision.ship].latency);
    if (!is_timed || decision.workload >= record.workloads.size())
      throw InputError("its decisions do not match its rows");
  }
}

/// The first release stored only the sentence, which begins with the row's status if that was the obstacle.
Obstacle obstacle_in(const std::string& rejection) {
  for (const auto& [start, obstacle] : {std::pair{"unsupported", Obstacle::unsupported},
                                        {"unavailable", Obstacle::unsupported},
                                        {"failed", Obstacle::failed},
                                        {"crashed", Obstacle::failed},
                                        {"mismatch", Obstacle::mismatch},
                                        {"timeout", Obstacle::untimed},
                                        {"it was not timed", Obstacle::untimed},
                                        {"agreement", Obstacle::unverified}}) {
    if (rejection.starts_with(start)) return obstacle;
  }
  return rejection.empty() ? Obstacle::none : Obstacle::requirement;
}

/// The first release scored only classifiers, and so did not name the metric.
void name_top1(Accuracy& accuracy) {
  const double top1 = accuracy.top1.value_or(0), samples = static_cast<double>(accuracy.samples);
  if (!(top1 >= 0 && top1 <= 1) || samples > 1e15) throw InputError("it has an impossible accuracy");
  const Interval share =
      share_interval(static_cast<std::uint64_t>(std::llround(top1 * samples)), accuracy.samples);
  std::tie(accuracy.metric, accuracy.value, accuracy.low, accuracy.high) =
      std::tuple("top1", top1, share.low, share.high);
  if (!accuracy.change) return;
  accuracy.change->reference = accuracy.change->reference_top1.value_or(0);
  accuracy.change->value = accuracy.change->top1.value_or(Interval{});
}

void require_consistent(const Record& record) {
  require_consistent_method(record);
  require_consistent_decisions(record);
  for (const Row& row : record.results) {
    if (row.workload >= record.workloads.size())
      throw InputError("row \"{}\" names a workload that is not there", row.name);
    if (row.concurrency < 1 || row.concurrency > 1024)
      throw InputError("row \"{}\" has an impossible concurrency", row.name);
    if (row.rank && !row.latency) throw InputError("row \"{}\" has a rank and no time", row.name);
    const bool is_query = record.workloads[row.workload].new_tokens > 1;
    const std::string main_stage = is_query ? prefill_stage : "inference";
    if (!row.slices.empty() &&
        (is_query != row.generation.has_value() || (is_query && !contains(row.stage_names, steps_stage))))
      throw InputError("row \"{}\" is not of its workload's kind", row.name);
    const auto lacks_stage = [&](const std::string& stage) { return !row.stages.contains(stage); };
    if (!row.stages.empty() && (lacks_stage("total") || !contains(row.stage_names, main_stage) ||
                                std::ranges::any_of(row.stage_names, lacks_stage)))
      throw InputError("row \"{}\" lacks one of its stages", row.name);
    for (const Slice& slice : row.slices) {
      const auto are_times = [&](const std::vector<std::int64_t>& times_ns) {
        return !times_ns.empty() && times_ns.size() == slice.samples_ns.size() &&
               std::ranges::min(times_ns) > 0 && std::ranges::max(times_ns) < INT64_MAX / 8;
      };
      const auto has_stage = [&](const std::string& stage) {
        return slice.stages_ns.contains(stage) && are_times(slice.stages_ns.at(stage));
      };
      const bool timed =
          slice.group > 0 && slice.preempted_share >= 0 && slice.preempted_share < 1 &&
          are_times(slice.samples_ns) && suits(record.method.scenario, slice) &&
          slice.stages_ns.size() == row.stage_names.size() &&
          std::ranges::all_of(row.stage_names, has_stage) &&
          (row.pipeline.empty() && !is_query ? slice.stages_ns.empty() : has_stage(main_stage));
      // Rounds can be missing only where they were void, so their numbers stay near the count of slices.
      if (!timed || std::max(slice.generation, slice.round) > row.slices.size() + 10'000) {
        throw InputError("row \"{}\" has a damaged slice", row.name);
      }
    }
    if (row.latency && !row.service && record.method.scenario.pattern != Pattern::back_to_back)
      throw InputError("row \"{}\" lacks the figures of its scenario", row.name);
  }
}

}  // namespace

void accept_stored(Record& record) {
  // The first release had these four stages for every pipeline, and did not list them.
  for (Row& row : record.results) {
    if (row.stage_names.empty() && !row.pipeline.empty() && !row.slices.empty())
      row.stage_names = {"read", "decode", "preprocess", "inference"};
    if (row.accuracy && row.accuracy->metric.empty()) name_top1(*row.accuracy);
  }
  require_consistent(record);
  if (record.tuning) {
    for (Trial& trial : record.tuning->trials) {
      if (trial.obstacle == Obstacle::none) trial.obstacle = obstacle_in(trial.rejection);
    }
  }
  if (!record.decisions.empty()) return;
  // The first release stored no decision, and did not say which notes matter.
  record.decisions = decide(record);
  record.cautions = record.notes;
  for (Row& row : record.results) row.cautions = row.notes;
}

}  // namespace bakeoff
