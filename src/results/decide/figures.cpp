#include "results/decide/figures.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/core/units.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {

std::string format_rate(double per_s) {
  return per_s >= 99.95 && per_s < 1e18 ? format_count(static_cast<std::uint64_t>(std::llround(per_s)))
                                        : fmt::format("{:.3g}", per_s);
}

std::string goal_figure(const Scenario& scenario, const Row& row) {
  const Service service = row.service.value_or(Service{});
  if (scenario.goal == Goal::throughput && service.samples_per_s)
    return fmt::format("{} samples a second at concurrency {}", format_rate(*service.samples_per_s),
                       row.concurrency);
  if (scenario.p99_bound_s) {
    return fmt::format(
        "{} calls a second within a p99 of {}{}",
        service.held_per_s ? format_rate(*service.held_per_s) : "an unknown number of",
        format_seconds(*scenario.p99_bound_s),
        service.held_per_s > 0 && !row.has_confirmed_rate() ? " (an estimate that no run confirmed)" : "");
  }
  const auto tail_s = scenario.is_pooled() ? goal_latency_s(scenario, row) : std::nullopt;
  return tail_s ? fmt::format("{} at {}", format_seconds(*tail_s), name_of(scenario.goal))
                : format_seconds(row.latency->median_s) + (row.generation ? " a query" : " a call");
}

std::string frame_sentence(const Scenario& scenario, const Row& row) {
  if (!scenario.frame_s) return "";
  const double time_s = row.latency->p99_s.value_or(row.latency->median_s),
               percent = 100 * time_s / *scenario.frame_s;
  return fmt::format(" {}, a frame takes {}, which is {:.{}f}% of its {} of sound.",
                     row.latency->p99_s ? "At p99" : "At the median", format_seconds(time_s), percent,
                     percent < 0.1  ? 3
                     : percent < 10 ? 1
                                    : 0,
                     format_seconds(*scenario.frame_s));
}

std::string format_ratio(const Ratio& ratio) {
  if (!ratio.is_vague()) return fmt::format("{:.2f}×", ratio.value);
  return ratio.low > 1 ? fmt::format("at least {:.2f}×", ratio.low) : "?";
}

std::string as_fast_as(const Ratio& ratio, const std::string& rival) {
  if (!ratio.is_vague())
    return fmt::format("{:.2f}× as fast as {} ({:.2f}–{:.2f})", ratio.value, rival, ratio.low, ratio.high);
  return ratio.low > 1 ? fmt::format("{} as fast as {}", format_ratio(ratio), rival)
                       : "too unsteady to be set beside " + rival;
}

std::string answers_of(const Row& row) {
  if (row.agreement->gate == "numbers") return "its answers agree";
  if (row.agreement->gate == "labels" && row.accuracy && row.accuracy->change) {
    const Accuracy& own = *row.accuracy;
    return fmt::format(
        "its {} is {}, a change of {}{}", metric_label(own.metric), format_metric(own.metric, own.value),
        format_interval(own.metric, own.change->value, true), is_in_percent(own.metric) ? " points" : "");
  }
  for (const OutputAgreement& output : row.agreement->outputs) {
    if (!output.task) continue;
    const TaskFigures& own = *output.task;
    std::string flips =
        fmt::format("it changes {} of {} top answers", format_count(own.flips), format_count(own.samples));
    if (own.figures.empty() && own.flips > 0) return flips;
    if (own.figures.empty()) continue;
    const Figure& main = own.figures.front();
    return fmt::format("its {} is {}{}", metric_label(main.name), format_metric(main.name, main.value),
                       own.flips > 0 ? " and " + flips : "");
  }
  return "its answers differ, within the gate's limits";
}

}  // namespace bakeoff
