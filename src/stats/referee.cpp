#include "stats/referee.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bakeoff {
namespace {

constexpr std::array<Effort, 3> efforts{{
    {.name = "quick",
     .budget_s = 1,
     .assured_generations = 1,
     .first_verdict_generation = 1,
     .lead_half_width = 0,
     .warm_up_cap_s = 0.3,
     .check_cap_s = 1},
    {.name = "normal",
     .budget_s = 5,
     .assured_generations = 3,
     .first_verdict_generation = 1,
     .lead_half_width = 0.048,
     .warm_up_cap_s = 1.5,
     .check_cap_s = 3},
    {.name = "thorough",
     .budget_s = 20,
     .assured_generations = 6,
     .first_verdict_generation = 6,
     .lead_half_width = 0.02,
     .warm_up_cap_s = 5,
     .check_cap_s = 20},
}};

constexpr double slow_call_s = 0.1;
constexpr std::size_t hurried_rounds = 3;

std::vector<std::size_t> united(std::vector<std::size_t> all, const std::vector<std::size_t>& more) {
  all.insert(all.end(), more.begin(), more.end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace

std::optional<Effort> effort_named(std::string_view name) {
  const auto* const effort = std::ranges::find(efforts, name, &Effort::name);
  return effort == efforts.end() ? std::nullopt : std::optional(*effort);
}

Referee::Referee(std::size_t entrants, const Effort& effort, const Judging& judging, double limit_s)
    : effort_(effort), judging_(judging), limit_s_(limit_s), states_(entrants, State::eligible) {}

std::size_t Referee::least_rounds(double call_s) { return call_s >= slow_call_s ? 5 : 20; }

double Referee::budget_s() const { return effort_.budget_s * static_cast<double>(states_.size()); }

std::vector<std::size_t> Referee::in_state(State state) const {
  std::vector<std::size_t> entrants;
  for (std::size_t entrant = 0; entrant < states_.size(); ++entrant) {
    if (states_[entrant] == state) entrants.push_back(entrant);
  }
  return entrants;
}

std::vector<std::size_t> Referee::open_entrants(const Standings& standings) const {
  auto live = standings.unbeaten(in_state(State::eligible));
  for (const std::size_t entrant : live) {
    for (const std::size_t other : live) {
      if (other < entrant && standings.rank(entrant, other) == Rank::unresolved) return live;
    }
  }
  return {};
}

std::vector<std::size_t> Referee::ungated_entrants(const Standings& standings) const {
  std::vector<std::size_t> entrants;
  for (const auto& [entrant, baseline] : held_) {
    if (states_[entrant] != State::eligible || states_[baseline] != State::eligible) continue;
    const auto lead = standings.compare(entrant, baseline);
    if (lead && std::abs(lead->estimate - std::log1p(judging_.margin)) < lead->half_width)
      entrants.insert(entrants.end(), {baseline, entrant});
  }
  return entrants;
}

std::vector<std::size_t> Referee::imprecise_entrants(const Standings& standings) const {
  auto field = in_state(State::eligible);
  if (effort_.lead_half_width == 0 || field.size() < 2) return {};
  const std::size_t baseline = field.front();
  const std::size_t leader = standings.leader(standings.unbeaten(field));
  std::erase(field, leader);
  const auto lead = [&](std::size_t entrant) {
    return standings.compare(entrant, leader).value_or(Comparison{.estimate = HUGE_VAL});
  };
  const std::size_t runner_up =
      std::ranges::min(field, {}, [&](std::size_t entrant) { return lead(entrant).estimate; });

  std::vector<std::size_t> entrants;
  for (const std::size_t entrant : {runner_up, baseline}) {
    if (entrant != leader && lead(entrant).half_width > effort_.lead_half_width && !is_hopeless(entrant)) {
      entrants.insert(entrants.end(), {leader, entrant});
    }
  }
  return entrants;
}

std::vector<std::size_t> Referee::next_generation() {
  if (generations_.empty()) {
    running_ = in_state(State::eligible);
    for (const std::size_t entrant : in_state(State::disqualified)) running_.push_back(entrant);
    return running_;
  }
  const Standings standings(generations_, states_.size(), judging_);
  const auto ends_at_s = [&](const std::vector<std::size_t>& entrants) {
    return spent_s_ +
           (launch_s_ + rounds_s_) * static_cast<double>(entrants.size()) / static_cast<double>(launches_);
  };
  const auto open = united(open_entrants(standings), ungated_entrants(standings));
  running_ = united(imprecise_entrants(standings), open);

  if (ends_at_s(running_) > budget_s()) running_ = open;
  const bool assured = generations_.size() < static_cast<std::size_t>(effort_.assured_generations);
  if (ends_at_s(running_) > budget_s() && !assured) running_.clear();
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

/// A costly entrant that lost every round by a wide margin is not worth the wait for a full generation.
bool Referee::is_hopeless(std::size_t entrant) const {
  if (std::ranges::any_of(held_,
                          [&](const auto& pair) { return pair.first == entrant || pair.second == entrant; }))
    return false;
  return std::ranges::any_of(in_state(State::eligible), [&](std::size_t other) {
    std::size_t rounds = 0;
    double least_gap = HUGE_VAL;
    double least_time = HUGE_VAL;
    for (const Round& round : generations_.front().rounds) {
      if (std::isnan(round[entrant] - round[other])) continue;
      ++rounds;
      least_gap = std::min(least_gap, round[entrant] - round[other]);
      least_time = std::min(least_time, round[entrant]);
    }
    return (rounds >= 1 && least_gap > std::log(10.0) && least_time > std::log(1.0)) ||
           (rounds >= 3 && least_gap > std::log(3.0) && least_time > std::log(slow_call_s));
  });
}

std::vector<std::size_t> Referee::next_round(const std::function<bool(std::size_t)>& lacks_calls) {
  const auto& rounds = generations_.back().rounds;
  if (generations_.size() == 1)
    std::erase_if(running_, [&](std::size_t entrant) { return is_hopeless(entrant); });
  if (rounds.empty()) return running_;

  // A slice can cost far more than the part of it that is ranked, as when it decodes photos first.
  double slowest = std::log(
      rounds_s_ / static_cast<double>(rounds.size() * std::max<std::size_t>(1, running_.size())) / 2);
  for (const std::size_t entrant : running_) slowest = std::max(slowest, rounds.back()[entrant]);
  // Rounds go on for as long as the launches took, but leave the budget room for three generations.
  const double wanted_s = std::min(launch_s_, std::min(budget_s(), limit_s_) / 3 - launch_s_);
  if (rounds.size() >= least_rounds(std::exp(slowest)) && rounds_s_ >= wanted_s &&
      !(lacks_calls && std::ranges::any_of(running_, lacks_calls)))
    return {};
  if (rounds.size() >= hurried_rounds && spent_s_ >= limit_s_) {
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

void Referee::disqualify(std::size_t entrant) {
  if (states_[entrant] == State::eligible) states_[entrant] = State::disqualified;
}

void Referee::retire(std::size_t entrant) {
  states_[entrant] = State::retired;
  std::erase(running_, entrant);
}

}  // namespace bakeoff
