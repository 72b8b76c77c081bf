// These functions draw a plot, for the page and as an SVG file. Its positions are percentages, so on the page
// it takes any width while its text keeps its size.
#pragma once

#include "results/html/axis.hpp"

namespace bakeoff {

/// It is empty if there is nothing to show.
struct PlotMarkup {
  std::string html, svg;
  std::size_t width = 0, height = 0;  ///< The SVG has this size, in pixels.
};

struct Plot {
  std::string title, hint;
  PlotMarkup markup;
};
using Plots = std::vector<Plot>;

/// Returns a card for each plot that has something to show, side by side where there is room.
std::string html_plots(const Plots& plots);
std::string svg_file(const Plot& plot);
/// Returns whether svg_file() wrote it.
bool is_svg_plot(std::string_view text);

struct LegendEntry {
  std::string name;
  std::string mark;  ///< It is SVG, 12 pixels square.
};

/// One line of a plot that has a line for each row.
struct Strip {
  std::string name, figure;  ///< These texts stand at its left and its right.
  std::size_t colour = 0;
  std::string marks;  ///< They are SVG, 24 pixels high.
};

PlotMarkup strip_plot(const PlotAxis& axis, const std::vector<Strip>& strips,
                      const std::vector<LegendEntry>& legend = {});
std::string bar_mark(const PlotAxis& axis, double from, double to, const std::string& attributes = "");
/// Marks a value and the interval around it.
std::string interval_mark(const PlotAxis& axis, std::size_t colour, double value, double low, double high);

/// One bar of a plot whose bars are divided into the same parts.
struct Stack {
  std::string name;
  double total_s = 0;
  std::vector<double> parts_s;
};

PlotMarkup stacked_plot(const std::vector<std::string>& parts, const std::vector<Stack>& stacks);

struct Series {
  std::string name;
  std::size_t colour = 0;
  /// Each run of points is joined by a line.
  std::vector<std::vector<std::pair<double, double>>> runs;
  bool has_markers = true;
};

/// The plot has a legend. `x_title` is text.
PlotMarkup xy_plot(const PlotAxis& x, const PlotAxis& y, const std::string& x_title,
                   const std::vector<Series>& series);

/// A colour always comes with a shape, for those who cannot tell colours apart.
std::string marker(std::size_t colour, const std::string& x, const std::string& y,
                   const std::string& tip = "");

}  // namespace bakeoff
