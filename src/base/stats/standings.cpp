#include "base/stats/standings.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/core/lists.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

/// The weight of the prior, in generations.
constexpr double prior_weight = 2;
/// How far one round's difference is assumed to stray when there are too few rounds to tell.
constexpr double lone_round_spread = 0.15;

/// How far the ratio of two tails is assumed to stray from that of their medians.
constexpr double unseen_tail_spread = 0.3;

/// A candidate that loses each of so many rounds by this factor is slower, however much its rounds scatter.
/// A busy machine stretches long calls most, so the scatter of a clear loser can make its interval span 1.
constexpr std::array<std::pair<std::size_t, double>, 2> clear_losses{{{3, 3.0}, {5, 1.5}}};

double square(double value) { return value * value; }

struct GenerationEstimate {
  TrimmedMean all;
  double quiet = 0;    ///< From the third of the rounds in which the pair was fastest.
  double stretch = 0;  ///< Even in those, other programs may have stretched one of the two by this much.
};

using UsualSums = std::map<std::size_t, double>;

std::size_t inputs_of(const Generation& generation, std::size_t round) {
  return round < generation.inputs.size() ? generation.inputs[round] : 0;
}

/// A round is quiet if it is fast for its inputs, and not if its inputs are cheap.
UsualSums usual_sums(const std::vector<Generation>& generations, std::size_t candidate, std::size_t against) {
  std::map<std::size_t, std::vector<double>> sums;
  for (const Generation& generation : generations) {
    for (std::size_t round = 0; round < generation.inputs.size(); ++round) {
      const double sum = generation.rounds[round][candidate] + generation.rounds[round][against];
      if (!std::isnan(sum)) sums[generation.inputs[round]].push_back(sum);
    }
  }
  UsualSums usual;
  for (const auto& [inputs, values] : sums) usual[inputs] = mean(values);
  return usual;
}

TrimmedMean pooled_estimate(const std::vector<Round>& pooled, std::size_t candidate, std::size_t against) {
  const double value = pooled.front()[candidate] - pooled.front()[against];
  std::vector<double> squares;
  for (std::size_t i = 1; i < pooled.size(); ++i)
    squares.push_back(square(pooled[i][candidate] - pooled[i][against] - value));
  return {value, mean(squares)};
}

std::optional<GenerationEstimate> estimate(const Generation& generation, std::size_t candidate,
                                           std::size_t against, UsualSums& usual) {
  struct Pair {
    double sum, difference, stretch;
  };
  std::vector<Pair> pairs;
  for (std::size_t index = 0; index < generation.rounds.size(); ++index) {
    const Round& round = generation.rounds[index];
    const double difference = round[candidate] - round[against];
    if (!std::isnan(difference))
      pairs.push_back({round[candidate] + round[against] - usual[inputs_of(generation, index)], difference,
                       std::max(generation.stretch(index, candidate), generation.stretch(index, against))});
  }
  if (pairs.empty()) return std::nullopt;
  std::ranges::stable_sort(pairs, {}, &Pair::sum);
  const std::size_t quiet_rounds = (pairs.size() + 2) / 3;
  std::vector<double> differences = mapped(pairs, &Pair::difference);
  // The fastest rounds are stretched no more than the least disturbed ones, which they would else not beat.
  std::vector<double> stretches = mapped(pairs, &Pair::stretch);
  std::ranges::sort(stretches);
  stretches.resize(quiet_rounds);
  const double stretch = mean(stretches);
  TrimmedMean all = trimmed_mean(differences);
  if (std::isnan(all.variance)) all.variance = square(lone_round_spread) / static_cast<double>(pairs.size());
  if (!generation.pooled.empty()) {
    if (const auto pooled = pooled_estimate(generation.pooled, candidate, against); !std::isnan(pooled.value))
      return GenerationEstimate{pooled, pooled.value, stretch};
    all.variance += square(unseen_tail_spread);
  }
  differences.resize(quiet_rounds);
  return GenerationEstimate{all, trimmed_mean(differences).value, stretch};
}

bool is_clear_loss(const Shortfall& shortfall, double gap) {
  return std::ranges::any_of(clear_losses, [&](const auto& rule) {
    return shortfall.rounds >= rule.first && std::min(shortfall.least_gap, gap) > std::log(rule.second);
  });
}

/// `shortfall` is that of the one whom the estimate puts behind.
Outcome outcome_of(const Comparison& comparison, const Shortfall& shortfall, const Judging& judging) {
  const bool early = comparison.generations < judging.first_verdict_generation;
  const double margin = std::log1p(judging.margin), least_called = early ? std::log(2.0) : margin;
  const double gap = std::abs(comparison.estimate);
  if (gap - comparison.half_width > least_called ||
      (is_clear_loss(shortfall, gap) && shortfall.least_gap > least_called))
    return comparison.estimate < 0 ? Outcome::faster : Outcome::slower;
  if (gap + comparison.half_width < margin && comparison.generations >= 3 && !early) return Outcome::tie;
  return Outcome::unresolved;
}

}  // namespace

std::optional<Comparison> Standings::compare(std::size_t candidate, std::size_t against) const {
  std::vector<double> values;
  std::vector<double> variances;
  std::vector<double> quiet, stretches;
  double spread = judging_.launch_spread;
  UsualSums usual = usual_sums(generations_, candidate, against);
  for (const Generation& generation : generations_) {
    const auto result = estimate(generation, candidate, against, usual);
    if (!result) continue;
    values.push_back(result->all.value);
    variances.push_back(result->all.variance);
    quiet.push_back(result->quiet);
    stretches.push_back(result->stretch);
    if (!generation.interleaved) spread = judging_.turn_spread;
  }
  if (values.empty()) return std::nullopt;

  // The launch is the independent unit, so the interval comes from the scatter between generations.
  const auto count = static_cast<double>(values.size());
  Comparison comparison{.estimate = mean(values), .generations = static_cast<int>(values.size())};
  double squares = prior_weight * (2 * square(spread) + mean(variances));
  for (const double value : values) squares += square(value - comparison.estimate);
  const double freedom = count - 1 + prior_weight;
  const double t = student_t_quantile(1 - 0.025 / static_cast<double>(candidates_), freedom);
  const double scatter = t * std::sqrt(squares / freedom / count);
  const double load_shift = std::sqrt(std::max(
      0.0, square(mean(quiet) - comparison.estimate) - judging_.chance_shift * mean(variances) / count));

  comparison.half_width =
      std::max(std::hypot(scatter, load_shift), count < 3 ? judging_.early_half_width : 0) + mean(stretches);
  comparison.load_dependent = load_shift + mean(stretches) > std::max(scatter, judging_.margin);
  comparison.outcome = outcome_of(
      comparison, comparison.estimate < 0 ? shortfall(against, candidate) : shortfall(candidate, against),
      judging_);
  return comparison;
}

Shortfall Standings::shortfall(std::size_t loser, std::size_t winner) const {
  Shortfall result;
  for (const Generation& generation : generations_) {
    double winners_best = HUGE_VAL;
    for (const Round& round : generation.rounds) winners_best = std::fmin(winners_best, round[winner]);
    for (std::size_t index = 0; index < generation.rounds.size(); ++index) {
      const Round& round = generation.rounds[index];
      if (std::isnan(round[loser] - round[winner])) continue;
      // Where candidates take turns, one spell of load can slow all of a turn's slices.
      result.rounds += generation.interleaved ? 1 : 0;
      // Both are credited with what other programs may have taken, the winner only as far as it has shown.
      const double winners = std::max(winners_best, round[winner] - generation.stretch(index, winner));
      result.least_gap =
          std::min(result.least_gap, round[loser] - generation.stretch(index, loser) - winners);
      result.least_time = std::min(result.least_time, round[loser]);
    }
  }
  return result;
}

std::vector<std::size_t> Standings::unbeaten(const std::vector<std::size_t>& eligible) const {
  std::vector<std::size_t> result = eligible;
  std::erase_if(result, [&](std::size_t candidate) {
    return std::ranges::any_of(eligible, [&](std::size_t other) {
      return other != candidate && rank(candidate, other) == Rank::slower;
    });
  });
  return result.empty() ? eligible
                        : result;  // Pairs that met at different times can beat each other in a ring.
}

std::size_t Standings::leader(const std::vector<std::size_t>& eligible) const {
  std::pair best{HUGE_VAL, eligible.front()};
  for (const std::size_t candidate : eligible) {
    double worst = -HUGE_VAL;
    for (const std::size_t other : eligible) {
      if (const auto comparison = other == candidate ? std::nullopt : compare(candidate, other))
        worst = std::max(worst, comparison->estimate);
    }
    if (std::isfinite(worst)) best = std::min(best, {worst, candidate});
  }
  return best.second;
}

std::size_t Standings::best(const std::vector<std::size_t>& eligible,
                            const std::vector<double>& median_s) const {
  const auto contenders = unbeaten(eligible);
  const std::size_t first = leader(contenders);
  std::size_t best = first;
  for (const std::size_t candidate : contenders) {
    const auto comparison = compare(candidate, first);
    const bool level =
        !comparison || comparison->estimate < std::min(comparison->half_width, judging_.margin);
    if (level && median_s[candidate] < median_s[best]) best = candidate;
  }
  return best;
}

Rank Standings::rank(std::size_t candidate, std::size_t best) const {
  if (candidate == best) return Rank::best;
  const Outcome outcome = compare(candidate, best).value_or(Comparison{}).outcome;
  return outcome == Outcome::slower ? Rank::slower : outcome == Outcome::tie ? Rank::tie : Rank::unresolved;
}

Rank Standings::rank_in(const std::vector<std::size_t>& eligible, std::size_t candidate,
                        std::size_t best) const {
  const Rank own = rank(candidate, best);
  if (own != Rank::unresolved) return own;
  const auto gap = compare(candidate, best);
  const bool is_beaten = std::ranges::any_of(
      eligible, [&](std::size_t other) { return other != best && rank(candidate, other) == Rank::slower; });
  return is_beaten && (!gap || gap->estimate > std::log1p(judging_.margin)) ? Rank::slower : own;
}

}  // namespace bakeoff
