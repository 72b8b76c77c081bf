#include "base/core/scenario.hpp"

#include "base/core/error.hpp"

namespace bakeoff {
namespace {

constexpr double camera_rate = 30;
constexpr double sustained_s = 180;

Pattern implied_pattern(const ScenarioFlags& flags) {
  if (flags.duration_s) return Pattern::sustained;
  if (flags.rate) return Pattern::paced;
  return flags.has_concurrency || flags.goal == Goal::throughput ? Pattern::throughput
                                                                 : Pattern::back_to_back;
}

}  // namespace

Scenario choose_scenario(const ScenarioFlags& flags) {
  Scenario scenario{.pattern = flags.pattern.value_or(implied_pattern(flags)), .rate = flags.rate};
  const Pattern pattern = scenario.pattern;
  const auto refuse_if = [&](bool is_idle, std::string_view flag, std::string_view patterns) {
    if (is_idle)
      throw InputError("{} is for --scenario {}, and this one is {}", flag, patterns, name_of(pattern));
  };
  refuse_if(flags.rate && (pattern == Pattern::back_to_back || pattern == Pattern::throughput), "--rate",
            "paced, server or sustained");
  refuse_if(flags.duration_s && pattern != Pattern::sustained, "--duration", "sustained");
  refuse_if(flags.has_concurrency && !scenario.is_concurrent(), "--concurrency", "throughput or server");

  if (pattern == Pattern::paced) scenario.rate = flags.rate.value_or(camera_rate);
  if (pattern == Pattern::sustained) scenario.duration_s = flags.duration_s.value_or(sustained_s);
  if (scenario.duration_s && scenario.rate && *scenario.duration_s * *scenario.rate < least_slices)
    throw InputError("at --rate {:g}, --duration must be at least {:g}s to hold {} calls", *scenario.rate,
                     least_slices / *scenario.rate, least_slices);
  if (pattern == Pattern::server && !flags.rate) {
    if (!flags.max_latency_s) {
      throw InputError(
          "--scenario server needs --max-latency, such as 50ms, to find the highest rate whose p99 holds it; "
          "or "
          "--rate, for the latency at that rate");
    }
    scenario.p99_bound_s = flags.max_latency_s;
  }
  const bool counts_work = pattern == Pattern::throughput || scenario.p99_bound_s;
  scenario.goal = flags.goal.value_or(counts_work                  ? Goal::throughput
                                      : pattern == Pattern::server ? Goal::p99
                                                                   : Goal::median);
  if (counts_work != (scenario.goal == Goal::throughput)) {
    throw InputError("--goal {} does not suit --scenario {}{}, which measures {}", name_of(scenario.goal),
                     name_of(pattern),
                     pattern != Pattern::server ? ""
                     : flags.rate               ? " with --rate"
                                                : " without --rate",
                     counts_work ? "throughput" : "latency");
  }
  return scenario;
}

}  // namespace bakeoff
