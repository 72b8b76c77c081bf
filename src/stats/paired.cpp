#include "stats/paired.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace bakeoff {

Interval paired_share_change(std::uint64_t gained, std::uint64_t lost, std::uint64_t samples) {
  constexpr double z = 1.959963984540054;
  const auto count = static_cast<double>(samples + 2);
  const double up = static_cast<double>(gained + 1) / count, down = static_cast<double>(lost + 1) / count;
  const double half_width = z * std::sqrt((up + down - (up - down) * (up - down)) / count);
  return {(static_cast<double>(gained) - static_cast<double>(lost)) / static_cast<double>(samples),
          std::max(-1.0, up - down - half_width), std::min(1.0, up - down + half_width)};
}

std::optional<Interval> mean_interval(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean(values);
  if (!std::isfinite(centre)) return std::nullopt;
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  const auto count = static_cast<double>(values.size());
  const double half_width = student_t_quantile(0.975, count - 1) * std::sqrt(squares / (count - 1) / count);
  return Interval{centre, centre - half_width, centre + half_width};
}

}  // namespace bakeoff
