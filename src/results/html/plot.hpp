// A plot's positions are percentages, so it takes any width while its text keeps its size.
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
  /// This is the inverse of `at`.
  double value_at(double percent) const;
  /// There are at most five round values, unless others were set.
  std::vector<double> ticks;
  FormatTick format;

 private:
  double low_ = 0, high_ = 1;
  bool is_log_ = false;
};

/// One line of a plot that has a line for each row.
struct Strip {
  std::string name, figure;  ///< These texts stand at its left and its right.
  std::size_t colour = 0;
  std::string marks;  ///< They are SVG, 24 pixels high.
};

std::string strip_plot(const PlotAxis& axis, const std::vector<Strip>& strips);
std::string bar_mark(const PlotAxis& axis, double from, double to, const std::string& attributes = "");

struct Series {
  std::string name;
  std::size_t colour = 0;
  /// Each run of points is joined by a line.
  std::vector<std::vector<std::pair<double, double>>> runs;
  bool has_markers = true;
};

/// The plot has a legend. `x_title` is text.
std::string xy_plot(const PlotAxis& x, const PlotAxis& y, const std::string& x_title,
                    const std::vector<Series>& series);

/// A colour always comes with a shape, for those who cannot tell colours apart.
std::string marker(std::size_t colour, const std::string& x, const std::string& y,
                   const std::string& tip = "");
std::string legend_entry(std::size_t colour, const std::string& name);

}  // namespace bakeoff
