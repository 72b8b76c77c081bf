// These functions put a scenario into words.
#include <fmt/core.h>
#include "results/report/sentences.hpp"

#include "base/core/units.hpp"

namespace bakeoff {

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
             (scenario.p99_bound_s
                  ? " Ratios come from replaying the calls at the offered rate a little faster or slower. "
                    "Each row was then run at the rate that this gave, or lower until its p99 held."
                  : "");
    case Pattern::sustained:
      return "Candidates ran one at a time, which widens the intervals. Figures are from the last third of "
             "each turn, and \"at first\" from its first tenth.";
    default: return "";
  }
}

}  // namespace bakeoff
