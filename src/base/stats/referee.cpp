#include "base/stats/referee.hpp"
#include "base/core/scenario.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include "base/core/lists.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

constexpr std::array<Effort, 3> efforts{{
    {.name = "quick",
     .budget_s = 1,
     .assured_generations = 1,
     .most_refining_generations = 6,
     .first_verdict_generation = 1,
     .least_rounds = 20,
     .lead_half_width = 0,
     .warm_up_cap_s = 0.3,
     .check_cap_s = 1},
    {.name = "normal",
     .budget_s = 5,
     .assured_generations = 3,
     .most_refining_generations = 10,
     .first_verdict_generation = 1,
     .least_rounds = 10,
     .lead_half_width = 0.048,
     .warm_up_cap_s = 1.5,
     .check_cap_s = 3},
    {.name = "thorough",
     .budget_s = 20,
     .assured_generations = 6,
     .most_refining_generations = 1000,
     .first_verdict_generation = 6,
     .least_rounds = 20,
     .lead_half_width = 0.02,
     .warm_up_cap_s = 5,
     .check_cap_s = 20},
}};

constexpr double slow_call_s = 0.1;
constexpr std::size_t usual_rounds = 20, slow_rounds = 5;
/// A slowdown right at a gate's limit can never be settled, so even that race must end.
constexpr std::size_t assured_gate_generations = 12, most_gate_generations = 100;
constexpr double gate_budget_s = 120;

std::vector<std::size_t> united(std::vector<std::size_t> all, const std::vector<std::size_t>& more) {
  append(all, more);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace

std::optional<Effort> effort_named(std::string_view name) {
  const auto* const effort = std::ranges::find(efforts, name, &Effort::name);
  return effort == efforts.end() ? std::nullopt : std::optional(*effort);
}

Judging judging_for(const Effort& effort) {
  return {.first_verdict_generation = effort.first_verdict_generation, .chance_shift = 2};
}

Referee::Referee(std::size_t candidates, const Effort& effort, const Judging& judging, double limit_s)
    : effort_(effort), judging_(judging), limit_s_(limit_s), states_(candidates, State::eligible) {}

std::size_t Referee::least_rounds(double call_s) {
  return call_s >= slow_call_s ? slow_rounds : usual_rounds;
}

double Referee::budget_s() const { return effort_.budget_s * static_cast<double>(states_.size()); }

std::vector<std::size_t> Referee::in_state(State state) const {
  std::vector<std::size_t> candidates;
  for (std::size_t candidate = 0; candidate < states_.size(); ++candidate) {
    if (states_[candidate] == state) candidates.push_back(candidate);
  }
  return candidates;
}

std::vector<std::size_t> Referee::open_candidates(const Standings& standings, bool has_doubted) const {
  auto eligible = in_state(State::eligible);
  std::erase_if(eligible,
                [&](std::size_t candidate) { return !has_doubted && doubted_.contains(candidate); });
  if (eligible.empty()) return {};
  auto open = standings.unbeaten(eligible);
  const std::size_t leader = standings.leader(open);
  std::erase_if(open, [&](std::size_t rival) {
    return rival == leader || !is_worth_settling(standings.compare(rival, leader));
  });
  return open.empty() ? open : united(open, {leader});
}

/// `gap` is a rival's time over the leader's. Once the rival cannot be faster by the margin, shipping the
/// leader is safe, and the pair goes on only if a few more generations are likely to give it a rank.
bool Referee::is_worth_settling(const std::optional<Comparison>& gap) const {
  if (!gap) return true;
  if (gap->outcome != Outcome::unresolved) return false;
  const double margin = std::log1p(judging_.margin);
  if (gap->estimate - gap->half_width <= -margin || gap->generations < effort_.assured_generations)
    return true;
  // A half-width falls with the root of the generations, and Student's factor falls too. Before the third
  // generation it is mostly that factor.
  const double most = effort_.most_refining_generations, needed = std::abs(std::abs(gap->estimate) - margin);
  return gap->generations < 3 ||
         (gap->generations < most && 0.7 * gap->half_width * std::sqrt(gap->generations / most) < needed);
}

std::vector<std::size_t> Referee::ungated_candidates(const Standings& standings) const {
  std::vector<std::size_t> candidates;
  for (const auto& [candidate, baseline] : held_) {
    if (states_[candidate] != State::eligible || states_[baseline] != State::eligible) continue;
    const auto lead = standings.compare(candidate, baseline);
    if (lead && std::abs(lead->estimate - std::log1p(judging_.margin)) < lead->half_width)
      candidates.insert(candidates.end(), {baseline, candidate});
  }
  return candidates;
}

std::vector<std::size_t> Referee::imprecise_candidates(const Standings& standings) const {
  auto eligible = in_state(State::eligible);
  if (effort_.lead_half_width == 0 || eligible.size() < 2) return {};
  const std::size_t baseline = eligible.front();
  const std::size_t leader = standings.leader(standings.unbeaten(eligible));
  std::erase(eligible, leader);
  const auto lead = [&](std::size_t candidate) {
    return standings.compare(candidate, leader).value_or(Comparison{.estimate = HUGE_VAL});
  };
  const std::size_t runner_up =
      std::ranges::min(eligible, {}, [&](std::size_t candidate) { return lead(candidate).estimate; });

  std::vector<std::size_t> candidates;
  for (const std::size_t candidate : {runner_up, baseline}) {
    const Comparison own = lead(candidate);
    if (candidate != leader && own.outcome == Outcome::slower && own.half_width > effort_.lead_half_width &&
        !is_hopeless(candidate)) {
      candidates.insert(candidates.end(), {leader, candidate});
    }
  }
  return candidates;
}

std::vector<std::size_t> Referee::next_generation() {
  if (generations_.empty()) {
    running_ = in_state(State::eligible);
    for (const std::size_t candidate : in_state(State::disqualified)) running_.push_back(candidate);
    return running_;
  }
  const Standings standings(generations_, states_.size(), judging_);
  const auto ends_at_s = [&](const std::vector<std::size_t>& candidates) {
    return spent_s_ +
           (launch_s_ + rounds_s_) * static_cast<double>(candidates.size()) / static_cast<double>(launches_);
  };
  const auto ungated = ungated_candidates(standings);
  const auto open =
      united(united(open_candidates(standings, true), open_candidates(standings, false)), ungated);
  running_ = united(imprecise_candidates(standings), open);

  if (ends_at_s(running_) > budget_s()) running_ = open;
  const bool assured = generations_.size() < static_cast<std::size_t>(effort_.assured_generations);
  if (ends_at_s(running_) > budget_s() && !assured) {
    const bool may_settle =
        generations_.size() < assured_gate_generations || ends_at_s(ungated) < gate_budget_s;
    running_ = may_settle && generations_.size() < most_gate_generations ? united(ungated, {})
                                                                         : std::vector<std::size_t>{};
  }
  if (!running_.empty() && ends_at_s(running_) > limit_s_) {
    cut_short_ = true;
    running_.clear();
  }
  return running_;
}

void Referee::launched(double seconds, bool interleaved) {
  generations_.push_back({.interleaved = interleaved});
  launches_ = std::max<std::size_t>(1, running_.size());
  launch_s_ = seconds;
  rounds_s_ = 0;
  spent_s_ += seconds;
}

/// A costly candidate that lost every round by a wide margin is not worth the wait for a full generation. It
/// leaves only once its interval shows it to be slower, so that it never leaves without a rank.
bool Referee::is_hopeless(std::size_t candidate) const {
  if (std::ranges::any_of(
          held_, [&](const auto& pair) { return pair.first == candidate || pair.second == candidate; }))
    return false;
  const Standings standings(generations_, states_.size(), judging_);
  return std::ranges::any_of(in_state(State::eligible), [&](std::size_t other) {
    if (doubted_.contains(other) && !doubted_.contains(candidate)) return false;
    const auto [rounds, least_gap, least_time] = standings.shortfall(candidate, other);
    const bool is_far_behind =
        (rounds >= 1 && least_gap > std::log(10.0) && least_time > std::log(1.0)) ||
        (rounds >= 3 && least_gap > std::log(3.0) && least_time > std::log(slow_call_s));
    if (!is_far_behind) return false;
    const Comparison gap = standings.compare(candidate, other).value();
    return gap.outcome == Outcome::slower && gap.estimate > gap.half_width;
  });
}

/// Returns whether more rounds would hardly narrow an interval: each candidate's gap to the fastest is known
/// better than launches agree, or is far too large to matter.
bool Referee::is_steady() const {
  const auto& rounds = generations_.back().rounds;
  const auto gap = [&](std::size_t candidate, std::size_t against) {
    auto gaps = mapped(rounds, [&](const Round& round) { return round[candidate] - round[against]; });
    std::erase_if(gaps, [](double each) { return std::isnan(each); });
    return gaps.empty() ? TrimmedMean{0, HUGE_VAL} : trimmed_mean(gaps);
  };
  if (running_.empty() || rounds.size() < effort_.least_rounds) return running_.empty();
  const std::size_t fastest = std::ranges::min(
      running_, {}, [&](std::size_t candidate) { return gap(candidate, running_.front()).value; });
  return std::ranges::all_of(running_, [&](std::size_t candidate) {
    const TrimmedMean own = gap(candidate, fastest);
    return std::sqrt(own.variance) <= std::max(judging_.launch_spread, own.value / 30);
  });
}

std::vector<std::size_t> Referee::next_round(const std::function<bool(std::size_t)>& lacks_calls) {
  const auto& rounds = generations_.back().rounds;
  if (generations_.size() == 1)
    std::erase_if(running_, [&](std::size_t candidate) { return is_hopeless(candidate); });
  if (rounds.empty()) return running_;

  // A slice can cost far more than the part of it that is ranked, as when it decodes photos first.
  double slowest = std::log(
      rounds_s_ / static_cast<double>(rounds.size() * std::max<std::size_t>(1, running_.size())) / 2);
  for (const std::size_t candidate : running_) slowest = std::max(slowest, rounds.back()[candidate]);
  // Photos differ in cost, so a generation sees many of them.
  const std::size_t least =
      std::min(least_rounds(std::exp(slowest)),
               generations_.back().inputs.empty() ? effort_.least_rounds : usual_rounds);
  // Rounds go on for as long as the launches took, but leave the budget room for three generations.
  const double wanted_s = std::min(launch_s_, std::min(budget_s(), limit_s_) / 3 - launch_s_);
  if (rounds.size() >= least && (rounds_s_ >= wanted_s || is_steady()) &&
      !(lacks_calls && std::ranges::any_of(running_, lacks_calls)))
    return {};
  if (rounds.size() >= least_slices && spent_s_ >= limit_s_) {
    cut_short_ = true;
    return {};
  }
  return running_;
}

void Referee::add_round(Round round, double seconds, std::optional<std::size_t> inputs) {
  if (inputs) generations_.back().inputs.push_back(*inputs);
  generations_.back().rounds.push_back(std::move(round));
  rounds_s_ += seconds;
  spent_s_ += seconds;
}

void Referee::disqualify(std::size_t candidate) {
  if (states_[candidate] == State::eligible) states_[candidate] = State::disqualified;
}

void Referee::retire(std::size_t candidate) {
  states_[candidate] = State::retired;
  std::erase(running_, candidate);
}

}  // namespace bakeoff
