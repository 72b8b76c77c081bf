#include "base/stats/paired.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>

#include "base/core/random.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {

namespace {

constexpr double normal_975 = 1.959963984540054;
constexpr std::size_t bootstrap_draws = 200;

Interval around(double value, std::vector<double> draws, std::size_t samples) {
  std::erase_if(draws, [](double draw) { return !std::isfinite(draw); });
  // A figure that many draws lack rests on three samples or fewer, which cannot show how much it varies.
  if (100 * draws.size() < 97 * bootstrap_draws || samples < 2) return {value, -HUGE_VAL, HUGE_VAL};
  const double half_width = student_t_quantile(0.975, static_cast<double>(samples - 1)) *
                            std::sqrt(sum_of_squares(draws) / static_cast<double>(draws.size() - 1));
  return {value, value - half_width, value + half_width};
}

}  // namespace

Interval paired_share_change(std::uint64_t gained, std::uint64_t lost, std::uint64_t samples) {
  const auto count = static_cast<double>(samples + 2);
  const double up = static_cast<double>(gained + 1) / count, down = static_cast<double>(lost + 1) / count;
  const double half_width = normal_975 * std::sqrt((up + down - (up - down) * (up - down)) / count);
  return {(static_cast<double>(gained) - static_cast<double>(lost)) / static_cast<double>(samples),
          std::max(-1.0, up - down - half_width), std::min(1.0, up - down + half_width)};
}

double chance_of_at_least(std::uint64_t hits, std::uint64_t trials, double rate) {
  return hits == 0
             ? 1
             : boost::math::ibeta(static_cast<double>(hits), static_cast<double>(trials - hits + 1), rate);
}

std::optional<Interval> mean_interval(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean(values);
  if (!std::isfinite(centre)) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  const double half_width =
      student_t_quantile(0.975, count - 1) * std::sqrt(sum_of_squares(values) / (count - 1) / count);
  return Interval{centre, centre - half_width, centre + half_width};
}

Interval share_interval(std::uint64_t hits, std::uint64_t trials) {
  const auto count = static_cast<double>(trials);
  const double share = static_cast<double>(hits) / count, pull = normal_975 * normal_975 / count;
  const double centre = (share + pull / 2) / (1 + pull);
  const double half_width = std::sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
  return clamped({share, std::min(share, centre - half_width), std::max(share, centre + half_width)}, 0, 1);
}

std::vector<Estimate> bootstrap(std::size_t samples, const Statistic& own, const Statistic& reference) {
  std::vector<double> weights(samples, 1);
  const std::vector<double> values = own(weights), before = reference ? reference(weights) : values;
  std::vector<std::vector<double>> draws(values.size()), changes(values.size());
  Random random(0);
  for (std::size_t draw = 0; draw < bootstrap_draws; ++draw) {
    std::ranges::fill(weights, 0);
    for (std::size_t sample = 0; sample < samples; ++sample) ++weights[random.below(samples)];
    const std::vector<double> drawn = own(weights), paired = reference ? reference(weights) : drawn;
    for (std::size_t figure = 0; figure < values.size(); ++figure) {
      draws[figure].push_back(drawn[figure]);
      changes[figure].push_back(drawn[figure] - paired[figure]);
    }
  }
  std::vector<Estimate> estimates(values.size());
  for (std::size_t figure = 0; figure < values.size(); ++figure) {
    estimates[figure].own = around(values[figure], draws[figure], samples);
    if (reference)
      estimates[figure].change = around(values[figure] - before[figure], changes[figure], samples);
  }
  return estimates;
}

Interval clamped(Interval interval, double least, double most) {
  return {interval.value, std::max(interval.low, least), std::min(interval.high, most)};
}

}  // namespace bakeoff
