// An axis places values between 0 and 100, and labels a few round ones.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bakeoff {

using FormatTick = std::function<std::string(double)>;

class PlotAxis {
 public:
  /// Spans the values that it can show, with a little room at both ends.
  static PlotAxis logarithmic(std::vector<double> values, FormatTick format);
  static PlotAxis from_zero(double most, FormatTick format);

  /// Returns a position from 0 to 100. What lies outside is put at the edge.
  double at(double value) const;
  /// There are at most five round values, unless others were set.
  std::vector<double> ticks;
  FormatTick format;

 private:
  double low_ = 0, high_ = 1;
  bool is_log_ = false;
};

std::string seconds_tick(double seconds);
std::string bytes_tick(double bytes);
std::string times_tick(double ratio);

}  // namespace bakeoff
