#include "tasks/classifier/scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

double log_sum_exp(std::span<const double> scores) {
  const double largest = scores[top_class(scores)];
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - largest);
  return std::log(sum) + largest;
}

}  // namespace

ScoreKind kind_of(std::span<const double> scores, std::optional<double> slack) {
  // Rounding to steps of 1/256 drops the small probabilities of many classes.
  const double rounding = std::min(0.5, 0.02 + static_cast<double>(scores.size()) / 512);
  const auto [least, most] = std::ranges::minmax(scores);
  if (least >= 0 &&
      std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < slack.value_or(rounding))
    return ScoreKind::probabilities;
  return most <= 0 && std::abs(log_sum_exp(scores)) < slack.value_or(0.02) ? ScoreKind::log_probabilities
                                                                           : ScoreKind::logits;
}

double loss_of(std::span<const double> scores, ScoreKind kind, std::size_t label) {
  if (kind == ScoreKind::probabilities)
    return -std::log(std::max<double>(scores[label], std::numeric_limits<float>::min()));
  return log_sum_exp(scores) - scores[label];  // This leaves log-probabilities as they are.
}

std::size_t place_of(std::span<const double> scores, std::size_t label) {
  if (std::isnan(scores[label])) return scores.size();
  std::size_t ahead = 0;
  for (std::size_t i = 0; i < scores.size(); ++i)
    ahead += scores[i] > scores[label] || (i < label && scores[i] == scores[label]) ? 1 : 0;
  return ahead;
}

bool is_confident(std::span<const double> probabilities) {
  const double top = probabilities[top_class(probabilities)];
  return std::ranges::count_if(probabilities, [&](double other) { return 3 * other > top; }) == 1;
}

std::vector<double> softmax(std::span<const double> scores) {
  return mapped(scores, [total = log_sum_exp(scores)](double score) { return std::exp(score - total); });
}

double kl_divergence(std::span<const double> reference, std::span<const double> own, bool may_be_rounded) {
  double sum = 0;
  for (std::size_t index = 0; index < reference.size(); ++index) {
    const double wanted = reference[index];
    const double given =
        may_be_rounded && own[index] <= 0 ? std::min(wanted, 1.0 / 512) : std::max(own[index], 1e-300);
    // The last two terms cancel over a whole distribution, and keep rounding from making the sum negative.
    sum += (wanted > 0 ? wanted * std::log(wanted / given) : 0) - wanted + given;
  }
  return std::max(sum, 0.0);
}

}  // namespace bakeoff
