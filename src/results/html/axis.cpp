#include "results/html/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/units.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t most_ticks = 5;

std::vector<double> even_ticks(double low, double high) {
  const double rough = (high - low) / (most_ticks - 1), unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
  std::vector<double> ticks;
  for (std::size_t i = 0; i < most_ticks; ++i) {
    const double tick = (std::ceil(low / step) + static_cast<double>(i)) * step;
    if (tick <= high * (1 + 1e-9)) ticks.push_back(tick);
  }
  return ticks;
}

std::vector<double> decade_ticks(double low, double high) {
  const int first = static_cast<int>(std::floor(std::log10(low))),
            last = static_cast<int>(std::ceil(std::log10(high)));
  const std::array<std::vector<double>, 3> steps{{{1, 2, 5}, {1, 3}, {1}}};
  for (int attempt = 0;; ++attempt) {
    std::vector<double> ticks;
    for (int power = first; power <= last; ++power) {
      for (const double digit : steps.at(static_cast<std::size_t>(std::min(attempt, 2)))) {
        const double tick = digit * std::pow(10, power);
        if (tick >= low && tick <= high && power % std::max(1, attempt - 1) == 0) ticks.push_back(tick);
      }
    }
    if (ticks.size() <= most_ticks) return ticks;
  }
}

/// "20.0 µs" reads better on an axis as "20 µs".
std::string without_zeros(std::string text) {
  const std::size_t end = text.find(' '), point = text.find('.');
  if (end == std::string::npos || point > end) return text;
  const std::size_t last = text.find_last_not_of('0', end - 1);
  const std::size_t from = last == point ? point : last + 1;
  return text.erase(from, end - from);
}

}  // namespace

PlotAxis PlotAxis::logarithmic(std::vector<double> values, FormatTick format) {
  std::erase_if(values, [](double value) { return !(value > 1e-100 && value < 1e100); });
  if (values.empty()) values = {1};
  const auto [least, most] = std::ranges::minmax(values);
  const double room = std::max(1.03, std::pow(most / least, 0.05));
  PlotAxis axis;
  axis.is_log_ = true;
  axis.low_ = std::log(least / room);
  axis.high_ = std::log(most * room);
  axis.ticks = (most / least < 5 ? even_ticks : decade_ticks)(least / room, most * room);
  axis.format = std::move(format);
  return axis;
}

PlotAxis PlotAxis::from_zero(double most, FormatTick format) {
  PlotAxis axis;
  axis.high_ = most > 1e-100 && most < 1e100 ? most : 1;
  axis.ticks = even_ticks(0, axis.high_);
  axis.format = std::move(format);
  return axis;
}

double PlotAxis::at(double value) const {
  const double share = ((is_log_ ? std::log(value) : value) - low_) / (high_ - low_);
  return share > 0 ? 100 * std::min(share, 1.0) : 0;
}

std::string seconds_tick(double seconds) {
  return seconds == 0 ? "0" : without_zeros(format_seconds(seconds));
}
std::string bytes_tick(double bytes) {
  return bytes == 0 ? "0" : without_zeros(format_bytes(static_cast<std::uint64_t>(std::min(bytes, 1e19))));
}

std::string times_tick(double ratio) { return fmt::format("{:g}×", std::round(ratio * 1000) / 1000); }

}  // namespace bakeoff
