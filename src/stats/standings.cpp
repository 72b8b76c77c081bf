#include "stats/standings.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stats/summary.hpp"

namespace bakeoff {
namespace {

/// The weight of the prior, in generations.
constexpr double prior_weight = 2;
/// How far one round's difference is assumed to stray when there are too few rounds to tell.
constexpr double lone_round_spread = 0.15;

/// How far the ratio of two tails is assumed to stray from that of their medians.
constexpr double unseen_tail_spread = 0.3;

double square(double value) { return value * value; }

struct GenerationEstimate {
  TrimmedMean all;
  double quiet = 0;  ///< From the third of the rounds in which the pair was fastest.
};

using UsualSums = std::map<std::size_t, double>;

std::size_t inputs_of(const Generation& generation, std::size_t round) {
  return round < generation.inputs.size() ? generation.inputs[round] : 0;
}

/// A round is quiet if it is fast for its inputs, and not if its inputs are cheap.
UsualSums usual_sums(const std::vector<Generation>& generations, std::size_t entrant, std::size_t against) {
  std::map<std::size_t, std::vector<double>> sums;
  for (const Generation& generation : generations) {
    for (std::size_t round = 0; round < generation.inputs.size(); ++round) {
      const double sum = generation.rounds[round][entrant] + generation.rounds[round][against];
      if (!std::isnan(sum)) sums[generation.inputs[round]].push_back(sum);
    }
  }
  UsualSums usual;
  for (const auto& [inputs, values] : sums) usual[inputs] = mean(values);
  return usual;
}

GenerationEstimate pooled_estimate(const std::vector<Round>& pooled, std::size_t entrant,
                                   std::size_t against) {
  const double value = pooled.front()[entrant] - pooled.front()[against];
  std::vector<double> squares;
  for (std::size_t i = 1; i < pooled.size(); ++i)
    squares.push_back(square(pooled[i][entrant] - pooled[i][against] - value));
  return {{value, mean(squares)}, value};
}

std::optional<GenerationEstimate> estimate(const Generation& generation, std::size_t entrant,
                                           std::size_t against, UsualSums& usual) {
  std::vector<std::pair<double, double>> pairs;
  for (std::size_t index = 0; index < generation.rounds.size(); ++index) {
    const Round& round = generation.rounds[index];
    const double difference = round[entrant] - round[against];
    if (!std::isnan(difference))
      pairs.emplace_back(round[entrant] + round[against] - usual[inputs_of(generation, index)], difference);
  }
  if (pairs.empty()) return std::nullopt;
  std::ranges::stable_sort(pairs, {}, &std::pair<double, double>::first);
  std::vector<double> differences;
  differences.reserve(pairs.size());
  for (const auto& pair : pairs) differences.push_back(pair.second);

  TrimmedMean all = trimmed_mean(differences);
  if (std::isnan(all.variance)) all.variance = square(lone_round_spread) / static_cast<double>(pairs.size());
  if (!generation.pooled.empty()) {
    if (const auto pooled = pooled_estimate(generation.pooled, entrant, against);
        !std::isnan(pooled.all.value))
      return pooled;
    all.variance += square(unseen_tail_spread);
  }
  differences.resize((pairs.size() + 2) / 3);
  return GenerationEstimate{all, trimmed_mean(differences).value};
}

Outcome outcome_of(const Comparison& comparison, const Judging& judging) {
  const bool early = comparison.generations < judging.first_verdict_generation;
  const double margin = std::log1p(judging.margin);
  const double gap = std::abs(comparison.estimate);
  if (gap - comparison.half_width > (early ? std::log(2.0) : margin))
    return comparison.estimate < 0 ? Outcome::faster : Outcome::slower;
  if (gap + comparison.half_width < margin && comparison.generations >= 3 && !early) return Outcome::tie;
  return Outcome::unresolved;
}

}  // namespace

std::optional<Comparison> Standings::compare(std::size_t entrant, std::size_t against) const {
  std::vector<double> values;
  std::vector<double> variances;
  std::vector<double> quiet;
  double spread = judging_.launch_spread;
  UsualSums usual = usual_sums(generations_, entrant, against);
  for (const Generation& generation : generations_) {
    const auto result = estimate(generation, entrant, against, usual);
    if (!result) continue;
    values.push_back(result->all.value);
    variances.push_back(result->all.variance);
    quiet.push_back(result->quiet);
    if (!generation.interleaved) spread = judging_.turn_spread;
  }
  if (values.empty()) return std::nullopt;

  // The launch is the independent unit, so the interval comes from the scatter between generations.
  const auto count = static_cast<double>(values.size());
  Comparison comparison{.estimate = mean(values), .generations = static_cast<int>(values.size())};
  double squares = prior_weight * (2 * square(spread) + mean(variances));
  for (const double value : values) squares += square(value - comparison.estimate);
  const double freedom = count - 1 + prior_weight;
  const double t = student_t_quantile(1 - 0.025 / static_cast<double>(entrants_), freedom);
  const double scatter = t * std::sqrt(squares / freedom / count);
  const double load_shift = std::abs(mean(quiet) - comparison.estimate);

  comparison.half_width =
      std::max(std::hypot(scatter, load_shift), count < 3 ? judging_.early_half_width : 0);
  comparison.load_dependent = load_shift > std::max(scatter, judging_.margin);
  comparison.outcome = outcome_of(comparison, judging_);
  return comparison;
}

std::vector<std::size_t> Standings::unbeaten(const std::vector<std::size_t>& field) const {
  std::vector<std::size_t> result = field;
  std::erase_if(result, [&](std::size_t entrant) {
    return std::ranges::any_of(
        field, [&](std::size_t other) { return other != entrant && rank(entrant, other) == Rank::slower; });
  });
  return result.empty() ? field : result;  // Pairs that met at different times can beat each other in a ring.
}

std::size_t Standings::leader(const std::vector<std::size_t>& field) const {
  std::pair best{HUGE_VAL, field.front()};
  for (const std::size_t entrant : field) {
    double worst = -HUGE_VAL;
    for (const std::size_t other : field) {
      if (const auto comparison = other == entrant ? std::nullopt : compare(entrant, other))
        worst = std::max(worst, comparison->estimate);
    }
    if (std::isfinite(worst)) best = std::min(best, {worst, entrant});
  }
  return best.second;
}

std::size_t Standings::best(const std::vector<std::size_t>& field,
                            const std::vector<double>& median_s) const {
  const auto contenders = unbeaten(field);
  const std::size_t first = leader(contenders);
  std::size_t best = first;
  for (const std::size_t entrant : contenders) {
    const auto comparison = compare(entrant, first);
    const bool level =
        !comparison || comparison->estimate < std::min(comparison->half_width, judging_.margin);
    if (level && median_s[entrant] < median_s[best]) best = entrant;
  }
  return best;
}

Rank Standings::rank(std::size_t entrant, std::size_t best) const {
  if (entrant == best) return Rank::best;
  const Outcome outcome = compare(entrant, best).value_or(Comparison{}).outcome;
  return outcome == Outcome::slower ? Rank::slower : outcome == Outcome::tie ? Rank::tie : Rank::unresolved;
}

}  // namespace bakeoff
