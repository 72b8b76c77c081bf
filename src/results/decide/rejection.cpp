#include "results/decide/rejection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/units.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {
namespace {

/// --max-latency limits this figure of a concluded row. Its slowest call stands in for a withheld one.
double limited_latency_s(const Scenario& scenario, const Row& row) {
  double slowest_s = 0;
  for (const Slice& slice : row.slices)
    slowest_s = std::max(slowest_s, static_cast<double>(std::ranges::max(slice.samples_ns)) * 1e-9 /
                                        static_cast<double>(slice.group));
  return goal_latency_s(scenario, row).value_or(slowest_s);
}

/// Empty if the row meets them all.
std::string missed_requirement(const Scenario& scenario, const ShippingLimits& limits, const Row& row) {
  if (limits.memory_bytes && row.peak_bytes > limits.memory_bytes)
    return fmt::format("it needs {}, over the limit of {}", format_bytes(*row.peak_bytes),
                       format_bytes(*limits.memory_bytes));
  if (limits.file_bytes && row.setup.artifact_bytes > limits.file_bytes)
    return fmt::format("its file has {}, over --max-file-size", format_bytes(*row.setup.artifact_bytes));
  if (limits.latency_s && limited_latency_s(scenario, row) > *limits.latency_s) {
    return fmt::format("its {} is {}, over --max-latency", name_of(std::min(scenario.goal, Goal::p99)),
                       format_seconds(limited_latency_s(scenario, row)));
  }
  const Service service = row.service.value_or(Service{});
  if (service.held_per_s == 0)
    return fmt::format("it holds a p99 of {} at no rate", format_seconds(scenario.p99_bound_s.value_or(0)));
  if (const auto rate = row.rate_in(scenario); rate && service.busy_share >= 1) {
    return fmt::format("it cannot keep up with {} calls a second, and manages about {}", format_rate(*rate),
                       format_rate(*rate / *service.busy_share));
  }
  return "";
}

Obstacle obstacle_of_fault(const Row& row) {
  if (row.status == Status::timeout || row.stage == "interrupted") return Obstacle::untimed;
  if (row.status == Status::unsupported || row.status == Status::unavailable) return Obstacle::unsupported;
  return row.status == Status::mismatch ? Obstacle::mismatch : Obstacle::failed;
}

}  // namespace

Rejection rejection(const Scenario& scenario, const ShippingLimits& limits, const Row& row) {
  if (row.status != Status::ok)
    return {obstacle_of_fault(row), fmt::format("{}: {}", name_of(row.status), row.reason)};
  if (!row.latency || !row.agreement) return {Obstacle::untimed, "it was not timed"};
  if (std::string missed = missed_requirement(scenario, limits, row); !missed.empty())
    return {Obstacle::requirement, std::move(missed)};
  if (!row.agrees()) return {Obstacle::unverified, "agreement is inconclusive: " + row.agreement->reason};
  if (!row.suspicion.empty()) return {Obstacle::suspicious, row.suspicion};
  return {};
}

Rejection rejection(const Record& record, const Row& row) {
  const Method& method = record.method;
  const ShippingLimits limits =
      record.tuning ? record.tuning->limits : ShippingLimits{method.gate.latency_s, method.gate.peak_bytes};
  if (Rejection own = rejection(method.scenario, limits, row); own || !hides_slow_calls(method.scenario, row))
    return own;
  if (record.tuning && record.tuning->picked) return {};  // The user has chosen, so it has no rival.
  for (const Row& rival : record.results) {
    if (record.race_of(rival) != record.race_of(row) || rival.slices.empty() ||
        rejection(method.scenario, limits, rival))
      continue;
    const Ratio ratio = ratio_across(mean_call_s(row), mean_call_s(rival));
    // Against a rival that beats its median too, the median misleads nobody.
    if (ratio.low > 1.1 && ratio.value > 1.25 && !is_shown_slower(record, row, rival)) {
      return {Obstacle::erratic,
              fmt::format("some calls are so slow that its mean is {}, {:.1f} times that of {}",
                          format_seconds(row.latency->mean_s), ratio.value, Names(record).candidate(rival))};
    }
  }
  return {};
}

}  // namespace bakeoff
