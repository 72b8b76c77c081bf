#include "check/answers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace bakeoff {
namespace {

double log_sum_exp(std::span<const double> scores) {
  const double largest = scores[top_class(scores)];
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - largest);
  return std::log(sum) + largest;
}

}  // namespace

ScoreKind kind_of(std::span<const double> scores) {
  // Rounding to steps of 1/256 drops the small probabilities of many classes.
  const double slack = std::min(0.5, 0.02 + static_cast<double>(scores.size()) / 512);
  const auto [least, most] = std::ranges::minmax(scores);
  if (least >= 0 && std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < slack)
    return ScoreKind::probabilities;
  return most <= 0 && std::abs(log_sum_exp(scores)) < 0.02 ? ScoreKind::log_probabilities : ScoreKind::logits;
}

double loss_of(std::span<const double> scores, ScoreKind kind, std::size_t label) {
  if (kind == ScoreKind::probabilities)
    return -std::log(std::max<double>(scores[label], std::numeric_limits<float>::min()));
  return log_sum_exp(scores) - scores[label];  // This leaves log-probabilities as they are.
}

std::size_t top_class(std::span<const double> scores) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < scores.size(); ++i) {
    if (scores[i] > scores[best] || std::isnan(scores[best])) best = i;
  }
  return best;
}

std::size_t place_of(std::span<const double> scores, std::size_t label) {
  if (std::isnan(scores[label])) return scores.size();
  std::size_t ahead = 0;
  for (std::size_t i = 0; i < scores.size(); ++i)
    ahead += scores[i] > scores[label] || (i < label && scores[i] == scores[label]) ? 1 : 0;
  return ahead;
}

bool is_confident(std::span<const double> scores) {
  const std::size_t top = top_class(scores);
  const auto count = static_cast<double>(scores.size());
  const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
  double second = -HUGE_VAL, squares = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (i != top) second = std::max(second, scores[i]);
    squares += (scores[i] - mean) * (scores[i] - mean);
  }
  if (kind_of(scores) == ScoreKind::probabilities) return scores[top] >= 3 * second;
  return scores[top] - second >= std::max(std::log(3.0), std::sqrt(squares / count) / 2);
}

bool is_row_per_sample(const Tensor& output, std::int64_t batch) {
  if (!is_float(output.dtype) || output.shape.empty() || output.shape[0] != batch || batch < 1) return false;
  const auto width = static_cast<std::int64_t>(output.size()) / batch;
  return width > 1 && std::ranges::count(std::span(output.shape).subspan(1), width) > 0;
}

std::optional<std::size_t> answer_output(const Tensors& outputs, std::int64_t batch, bool may_be_named) {
  const auto first = [&](auto is_wanted) {
    const auto found = std::ranges::find_if(outputs, is_wanted);
    return found == outputs.end() ? std::nullopt : std::optional<std::size_t>(found - outputs.begin());
  };
  const auto is_one_each = [&](const Tensor& output) {
    return !is_float(output.dtype) && !output.shape.empty() && output.shape[0] == batch &&
           output.size() == static_cast<std::size_t>(batch);
  };
  if (may_be_named) {
    if (auto named =
            first([&](const Tensor& each) { return each.dtype == DType::string && is_one_each(each); }))
      return named;
  }
  return first([&](const Tensor& each) {
    return is_row_per_sample(each, batch) || (each.dtype != DType::string && is_one_each(each));
  });
}

}  // namespace bakeoff
