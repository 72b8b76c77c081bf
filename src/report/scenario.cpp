#include "report/scenario.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/units.hpp"
#include "record/scores.hpp"

namespace bakeoff {

std::string format_rate(double per_s) {
  return per_s >= 99.95 && per_s < 1e18 ? format_count(static_cast<std::uint64_t>(std::llround(per_s)))
                                        : fmt::format("{:.3g}", per_s);
}

std::string scenario_label(const Scenario& scenario) {
  std::string label(scenario.pattern == Pattern::back_to_back ? "" : name_of(scenario.pattern));
  if (scenario.duration_s) label += " for " + format_seconds(*scenario.duration_s);
  if (scenario.rate) label += fmt::format(" at {} a second", format_rate(*scenario.rate));
  if (scenario.p99_bound_s) label += " within a p99 of " + format_seconds(*scenario.p99_bound_s);
  if (scenario.goal == Goal::p90 || scenario.goal == Goal::p99)
    label += fmt::format("{}by {}", label.empty() ? "" : ", ", name_of(scenario.goal));
  return label;
}

std::string scenario_note(const Scenario& scenario) {
  switch (scenario.pattern) {
    case Pattern::paced:
      return "The gaps between calls are outside the clock, and their CPU time is counted. A late call took "
             "longer than its period.";
    case Pattern::throughput:
      return "Throughput is the samples completed over wall time, and the ratio is of the time for a sample. "
             "Latencies are those of a call under that load.";
    case Pattern::server:
      return std::string(
                 "Calls arrive at random (Poisson), on one trace for all, and latency counts from each one's "
                 "arrival.") +
             (scenario.p99_bound_s ? " Latencies were measured at the offered rate. The rate that a row "
                                     "holds comes from replaying those calls a little faster or slower."
                                   : "");
    case Pattern::sustained:
      return "Candidates ran one at a time, which widens the intervals. Figures are from the last third of "
             "each turn, and \"at first\" from its first tenth.";
    default: return "";
  }
}

std::string goal_figure(const Scenario& scenario, const Row& row) {
  const Service service = row.service.value_or(Service{});
  if (scenario.goal == Goal::throughput && service.samples_per_s)
    return fmt::format("{} samples a second at concurrency {}", format_rate(*service.samples_per_s),
                       row.concurrency);
  if (scenario.p99_bound_s) {
    return fmt::format("{} calls a second within a p99 of {}",
                       service.held_per_s ? format_rate(*service.held_per_s) : "an unknown number of",
                       format_seconds(*scenario.p99_bound_s));
  }
  const auto tail_s = scenario.is_pooled() ? goal_latency_s(scenario, row) : std::nullopt;
  return tail_s ? fmt::format("{} at {}", format_seconds(*tail_s), name_of(scenario.goal))
                : format_seconds(row.latency->median_s) + " a call";
}

std::string load_caveat(const Scenario& scenario, const Row& row) {
  if (!row.service) return "";
  const Service& service = *row.service;
  if (scenario.rate && service.busy_share >= 1) {
    return fmt::format(" But it cannot keep up with {} calls a second; it manages about {}.",
                       format_rate(*scenario.rate), format_rate(*scenario.rate / *service.busy_share));
  }
  if (service.late_share > 0.01)
    return fmt::format(" {:.0f}% of its calls are late.", 100 * *service.late_share);
  if (service.early_median_s && row.latency->median_s > 1.15 * *service.early_median_s) {
    return fmt::format(" It took {} at first{}.", format_seconds(*service.early_median_s),
                       service.was_throttled ? ", before the board throttled its clock" : "");
  }
  return "";
}

}  // namespace bakeoff
