#include "base/stats/summary.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace bakeoff {

double quantile(std::vector<double> values, double probability) {
  const double position = probability * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), position - std::floor(position));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double sum_of_squares(const std::vector<double>& values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares;
}

TrimmedMean trimmed_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const auto cut = static_cast<std::ptrdiff_t>(values.size() / 4);
  const std::vector<double> kept(values.begin() + cut, values.end() - cut);
  if (values.size() < 3) return {mean(kept), std::nan("")};

  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const auto count = static_cast<double>(kept.size());
  return {mean(kept), sum_of_squares(values) / (count * (count - 1))};
}

double student_t_quantile(double probability, double degrees_of_freedom) {
  namespace policies = boost::math::policies;
  using InDoubles = policies::policy<policies::promote_double<false>>;
  return boost::math::quantile(boost::math::students_t_distribution<double, InDoubles>(degrees_of_freedom),
                               probability);
}

}  // namespace bakeoff
