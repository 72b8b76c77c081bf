#include "results/decide/ci_gate.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/names.hpp"
#include "results/decide/rejection.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {
namespace {

class RunGate {
 public:
  explicit RunGate(const Record& record) : record_(record), limits_(record.method.gate), names_(record) {}

  GateVerdict judge() {
    for (const Row& row : record_.results) check_answers(row);
    limits_.needs_baseline() ? hold_to_baselines() : hold_each_source();
    if (record_.interrupted) note(GateResult::inconclusive, "the run was interrupted");
    // Only the run knew which backends and devices had been asked for by name.
    if (record_.exit_code == 1) note(GateResult::fails, "not everything that was asked for could run");
    verdict_.sentences.push_back(conclusion());
    return verdict_;
  }

 private:
  void note(GateResult result, const std::string& cause, const std::string& sentence = "") {
    if (result > verdict_.result) cause_ = cause;
    verdict_.result = std::max(verdict_.result, result);
    if (!sentence.empty()) add_once(verdict_.sentences, sentence);
  }

  void check_answers(const Row& row) {
    const Obstacle obstacle = rejection(record_.method.scenario, {}, row).obstacle;
    if (obstacle == Obstacle::mismatch && row.source != record_.results.front().source && !row.accuracy)
      add_once(verdict_.sentences,
               "If " + row.source + " was retrained, give --labels to judge it by its accuracy.");
    if (obstacle == Obstacle::mismatch || obstacle == Obstacle::failed)
      note(GateResult::fails, "not every candidate ran and agreed");
    if (obstacle == Obstacle::untimed) note(GateResult::inconclusive, "not every candidate was timed");
    if (obstacle == Obstacle::unverified || obstacle == Obstacle::suspicious)
      note(GateResult::inconclusive, "not every candidate was shown to agree and to do the work");
    is_by_labels_ = is_by_labels_ || (row.agreement && row.agreement->gate == "labels");
  }

  void note_limits(const Row& row, const std::vector<GateFinding>& findings) {
    for (const auto& [result, text] : findings) {
      note(result,
           result == GateResult::fails ? "a limit is exceeded" : "a figure is too near its limit to tell",
           fmt::format("{}: {} {}.", result == GateResult::fails ? "Over" : "Unsettled", names_.in_full(row),
                       text));
    }
  }

  void hold_to_baselines() {
    bool has_held = false;
    for (const Row& row : record_.results) {
      const Row* baseline = baseline_of(record_.method, record_.results, row);
      if (baseline == nullptr) continue;
      if (baseline->latency && !row.latency && rejection(record_, row).obstacle != Obstacle::untimed)
        note(GateResult::fails, "a candidate does not run where its baseline does");
      if (!baseline->latency && row.latency)
        note(GateResult::inconclusive, "a candidate has no baseline that was timed",
             fmt::format("Unsettled: {} has no baseline that was timed.", names_.in_full(row)));
      if (!baseline->latency || !row.latency) continue;
      has_held = true;
      if (limits_.slowdown && row.status == Status::ok) check_slowdown(row, *baseline);
      note_limits(row, check_limits(limits_, record_.method, row, baseline));
    }
    if (!has_held && !record_.interrupted) note(GateResult::fails, "nothing was timed beside a baseline");
  }

  void check_slowdown(const Row& row, const Row& baseline) {
    const double limit = 1 + *limits_.slowdown;
    auto ratio = ratio_between(record_, row, baseline);
    if (!ratio) return note(GateResult::inconclusive, "a candidate never met its baseline");
    bool is_of_means = false;
    if (hides_slow_calls(record_.method.scenario, row)) {
      const Ratio means = ratio_across(mean_call_s(row), mean_call_s(baseline));
      is_of_means = means.low > std::max(limit, 1.1) && means.value > 1.25;
      if (is_of_means) ratio = means;
    }
    const GateResult result = held_to(limit, ratio->low, ratio->high);
    if (result == GateResult::passes) return;
    if (result == GateResult::inconclusive) widest_ = std::max(widest_, ratio->high);
    note(result,
         fmt::format(fmt::runtime(result == GateResult::fails ? "slower than the baseline by more than {:g}%"
                                                              : "a slowdown of {:g}% is not ruled out"),
                     100 * *limits_.slowdown),
         fmt::format("{}: {} takes {:.2f}× as long as {}{} ({:.2f}–{:.2f}).",
                     result == GateResult::fails ? "Slower" : "Unsettled", names_.in_full(row), ratio->value,
                     names_.candidate(baseline), is_of_means ? " on average" : "", ratio->low, ratio->high));
  }

  /// Without a baseline, one row of each source must keep to the limits. The first of several is exempt.
  void hold_each_source() {
    std::map<std::pair<std::size_t, std::string>, std::pair<const Row*, std::vector<GateFinding>>> nearest;
    const auto gravest = [](const std::vector<GateFinding>& findings) {
      return findings.empty() ? GateResult::passes
                              : std::ranges::max(findings, {}, &GateFinding::result).result;
    };
    for (const Row& row : record_.results) {
      if (names_.source_varies && row.source == record_.results.front().source) continue;
      auto& [best, findings] = nearest[{row.workload, row.source}];
      if (row.status != Status::ok || !row.latency) continue;
      auto own = check_limits(limits_, record_.method, row, nullptr);
      if (best != nullptr && std::pair(gravest(own), row.rank) >= std::pair(gravest(findings), best->rank))
        continue;
      best = &row;
      findings = std::move(own);
    }
    for (const auto& [key, found] : nearest) {
      if (found.first != nullptr) note_limits(*found.first, found.second);
      if (found.first == nullptr && !record_.interrupted)
        note(GateResult::fails, key.second + " was not timed");
    }
  }

  std::string conclusion() const {
    if (verdict_.result == GateResult::fails) return fmt::format("The gate fails: {}.", cause_);
    if (verdict_.result == GateResult::inconclusive) {
      const bool was_cut = std::ranges::any_of(record_.workloads, &WorkloadRecord::cut_short);
      return fmt::format(
          "The gate is inconclusive: {}.{}{}", cause_, widest_ > 0 ? vouched_limit(widest_) : "",
          widest_ == 0 ? ""
          : was_cut    ? " A longer --time-limit may settle yours."
                       : " A quieter machine may settle yours, unless the slowdown is right at it.");
    }
    std::vector<std::string> parts{is_by_labels_ ? "the accuracy holds" : "the answers agree"};
    if (limits_.slowdown)
      parts.push_back(fmt::format("nothing is more than {:g}% slower", 100 * *limits_.slowdown));
    if (limits_.latency_s) parts.push_back("the latency is within " + format_seconds(*limits_.latency_s));
    if (limits_.memory_growth || limits_.peak_bytes) parts.emplace_back("memory is within its limit");
    parts.back() = "and " + parts.back();
    return fmt::format("The gate passes: {}.", join(parts));
  }

  const Record& record_;
  const GateLimits& limits_;
  const Names names_;
  GateVerdict verdict_;
  std::string cause_;  ///< The first of the gravest.
  double widest_ = 0;  ///< The highest end among the ratios that are unsettled.
  bool is_by_labels_ = false;
};

}  // namespace

const Row* baseline_of(const Method& method, const std::vector<Row>& rows, const Row& row) {
  if (!method.gate.needs_baseline()) return nullptr;
  const bool has_several =
      std::ranges::any_of(rows, [&](const Row& other) { return other.source != rows.front().source; });
  const auto settings = [](const Row& each) {
    return std::tie(each.backend, each.options, each.precision, each.device, each.threads, each.concurrency,
                    each.pipeline);
  };
  const auto first_if = [&](const auto& is_wanted) {
    return &*std::ranges::find_if(
        rows, [&](const Row& other) { return other.workload == row.workload && is_wanted(other); });
  };
  const Row* first = first_if([](const Row&) { return true; });
  const Row* same =
      has_several ? first_if([&](const Row& other) { return settings(other) == settings(row); }) : first;
  // A later source may run on a backend that the first does not.
  if (same->source != first->source) same = first;
  return same == &row ? nullptr : same;
}

GateResult held_to(double limit, double low, double high) {
  return low > limit ? GateResult::fails : high > limit ? GateResult::inconclusive : GateResult::passes;
}

std::vector<GateFinding> check_limits(const GateLimits& limits, const Method& method, const Row& row,
                                      const Row* baseline) {
  std::vector<GateFinding> findings;
  const Scenario& scenario = method.scenario;
  if (const auto rate = row.rate_in(scenario); rate && row.service && row.service->busy_share >= 1)
    findings.push_back({GateResult::fails, "cannot keep up with its rate"});
  if (limits.latency_s) {
    const auto figure_s = goal_latency_s(scenario, row);
    const Interval time_s = with_own_interval(method, row, figure_s.value_or(1));
    const std::string_view name = name_of(std::min(scenario.goal, Goal::p99));
    if (!figure_s) {
      const bool is_over = row.latency->median_s > *limits.latency_s;
      findings.push_back({is_over ? GateResult::fails : GateResult::inconclusive,
                          is_over ? "is over --max-latency even at the median"
                                  : fmt::format("made too few calls for a {}", name)});
    } else if (time_s.high > *limits.latency_s) {
      // A row that measured over the limit is not shipped, so it cannot be left open either.
      findings.push_back({held_to(*limits.latency_s, time_s.value, time_s.high),
                          fmt::format("has a {} of {} ({} to {}), against a limit of {}", name,
                                      format_seconds(*figure_s), format_seconds(time_s.low),
                                      format_seconds(time_s.high), format_seconds(*limits.latency_s))});
    }
  }
  const bool needs_growth = limits.memory_growth && baseline != nullptr;
  if (!limits.peak_bytes && !needs_growth) return findings;
  const std::uint64_t bytes = row.peak_bytes.value_or(0),
                      before = needs_growth ? baseline->peak_bytes.value_or(0) : 0;
  if (bytes == 0 || (needs_growth && before == 0)) {
    findings.push_back({GateResult::inconclusive, "has no measure of its memory"});
  } else if (bytes > limits.peak_bytes.value_or(UINT64_MAX)) {
    findings.push_back({GateResult::fails, fmt::format("needs {}, against a limit of {}", format_bytes(bytes),
                                                       format_bytes(*limits.peak_bytes))});
  } else if (needs_growth &&
             static_cast<double>(bytes) > (1 + *limits.memory_growth) * static_cast<double>(before)) {
    findings.push_back({GateResult::fails, fmt::format("needs {}, where its baseline needs {}",
                                                       format_bytes(bytes), format_bytes(before))});
  }
  return findings;
}

std::string vouched_limit(double high) {
  const double percent = std::ceil(100 * (high - 1));
  return percent < 100 ? fmt::format(" These figures would pass --max-slowdown {:g}%.", percent) : "";
}

GateVerdict judge_gate(const Record& record) {
  return record.method.gate.any() && !record.results.empty() ? RunGate(record).judge() : GateVerdict{};
}

}  // namespace bakeoff
