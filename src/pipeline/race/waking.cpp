#include "pipeline/race/waking.hpp"

#include "results/decide/scores.hpp"

namespace bakeoff {
namespace {

/// A racer is as fast as it is alone after this much work, and CPUs fall asleep within this much rest.
constexpr double least_lead_in_s = 0.2, falling_asleep_s = 0.04;
/// What a longer call loses by waking CPUs is small beside it.
constexpr double longest_affected_call_s = 0.5;
/// CPUs wake slowly if this many trials show a loss of this size before that many do not. If a quarter of the
/// trials show one by chance, that happens once in 750 times.
constexpr int convincing_trials = 7, clearing_trials = 3;
constexpr double notable_loss = 0.04;
constexpr double least_time_limit_s = 5;
/// The first workload may be too small for a runtime to use its threads, so a second is tried too.
constexpr std::size_t tried_workloads = 2;

double lead_in_of(const Racer& racer) { return std::max(least_lead_in_s, 1.5 * racer.call_s()); }

bool wakes_cpus(const Racer& racer, double awake_cpus) {
  return racer.busy_cpus() > std::max(1.0, awake_cpus) + 0.5 && racer.call_s() < longest_affected_call_s;
}

/// Each trial sets a slice after a rest beside one after a long run alone.
bool wakes_slowly(Context& context, Racer& racer) {
  const auto score = [&](double lead_in_s) {
    const auto slice = racer.slice(0, -1, 0, lead_in_s);
    return slice ? slice_score(racer.workload().scenario, racer.row(), *slice) : 0;
  };
  int losses = 0;
  for (int clean = 0; losses < convincing_trials && clean < clearing_trials && racer.can_run();) {
    context.supervisor.wait(-1, 0, falling_asleep_s);
    const double woken = score(0);
    ++(woken - score(lead_in_of(racer)) > notable_loss ? losses : clean);
  }
  return losses == convincing_trials;
}

}  // namespace

void LeadIns::measure(Context& context, const std::vector<Racer*>& racers, double limit_s) {
  // Under the other loads, CPUs rest between an application's calls too.
  const Pattern pattern = racers.front()->workload().scenario.pattern;
  if (pattern != Pattern::back_to_back && pattern != Pattern::throughput) return;
  const double fewest = std::ranges::min(racers, {}, &Racer::busy_cpus)->busy_cpus();
  for (Racer* racer : racers) {
    if (are_needed_ || !wakes_cpus(*racer, fewest)) continue;
    auto& known = context.devices.wake_slowly[racer->row().backend];
    const auto is_slow = [&] {
      return std::ranges::any_of(known, [](const auto& tried) { return tried.second; });
    };
    if (!is_slow() && known.size() < tried_workloads && !known.contains(racer->row().workload) &&
        limit_s >= least_time_limit_s)
      known[racer->row().workload] = wakes_slowly(context, *racer);
    are_needed_ = is_slow();
  }
}

std::vector<std::size_t> LeadIns::arranged(std::vector<std::size_t> order, const std::vector<Racer*>& racers,
                                           std::size_t round) const {
  if (!are_needed_) return order;
  const double sign = round % 2 == 0 ? 1 : -1;
  std::ranges::stable_sort(order, {},
                           [&](std::size_t racer) { return sign * std::round(racers[racer]->busy_cpus()); });
  return order;
}

double LeadIns::before_slice_of(const Racer& racer) {
  return wakes_cpus(racer, std::exchange(awake_cpus_, racer.busy_cpus())) && are_needed_ ? lead_in_of(racer)
                                                                                         : 0;
}

}  // namespace bakeoff
