#include "results/html/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "results/html/markup.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t palette_size = 7, most_ticks = 5;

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

std::string upright_grid(const PlotAxis& axis) {
  std::string text;
  for (const double tick : axis.ticks)
    text += fmt::format(R"(<line class="rule" x1="{0:.1f}%" x2="{0:.1f}%" y2="100%"/>)", axis.at(tick));
  return text;
}

std::string tick_labels(const PlotAxis& axis, const char* place) {
  std::string text;
  for (const double tick : axis.ticks)
    text += fmt::format(R"(<text x="{:.1f}%" {} text-anchor="middle">{}</text>)", axis.at(tick), place,
                        escaped(axis.format(tick)));
  return text;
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

double PlotAxis::value_at(double percent) const {
  const double value = low_ + (high_ - low_) * percent / 100;
  return is_log_ ? std::exp(value) : value;
}

std::string marker(std::size_t colour, const std::string& x, const std::string& y, const std::string& tip) {
  constexpr std::array shapes{"M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "M-4-4h8v8h-8z",
                              "M0-5.5l5.5 9.5h-11z", "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z",
                              "M0 5.5l5.5-9.5h-11z"};
  return fmt::format(R"(<svg x="{}" y="{}" class="mark c{}"><path d="{}">{}</path></svg>)", x, y,
                     colour % palette_size, shapes.at(colour % shapes.size()),
                     tip.empty() ? "" : "<title>" + escaped(tip) + "</title>");
}

std::string legend_entry(std::size_t colour, const std::string& name) {
  return fmt::format(R"(<span><svg class="key">{}</svg>{}</span>)", marker(colour, "6", "6"), escaped(name));
}

std::string bar_mark(const PlotAxis& axis, double from, double to, const std::string& attributes) {
  return fmt::format(R"(<rect x="{:.2f}%" width="{:.2f}%" {}/>)", axis.at(from),
                     std::max(0.3, axis.at(to) - axis.at(from)),
                     attributes.empty() ? R"(class="bar" y="6" height="12" rx="2")" : attributes);
}

std::string strip_plot(const PlotAxis& axis, const std::vector<Strip>& strips) {
  if (strips.empty()) return "";
  const std::string grid = upright_grid(axis);
  std::string text = "<div class=\"strips\">";
  for (const Strip& strip : strips) {
    text += fmt::format(
        R"(<div class="name">{}</div><svg class="c{}" aria-hidden="true">{}{}</svg><div class="figure">{}</div>)",
        escaped(strip.name), strip.colour % palette_size, grid, strip.marks, escaped(strip.figure));
  }
  return text + R"(<div class="name"></div><svg aria-hidden="true">)" + tick_labels(axis, R"(y="16")") +
         "</svg></div>";
}

std::string xy_plot(const PlotAxis& x, const PlotAxis& y, const std::string& x_title,
                    const std::vector<Series>& series) {
  if (series.empty()) return "";
  std::string text = upright_grid(x) + tick_labels(x, R"(y="100%" dy="16")"), marks, legend;
  for (const double tick : y.ticks) {
    text += fmt::format(
        R"(<line class="rule" x2="100%" y1="{0:.1f}%" y2="{0:.1f}%"/><text x="-8" y="{0:.1f}%" dy="4" text-anchor="end">{1}</text>)",
        100 - y.at(tick), escaped(y.format(tick)));
  }
  text += fmt::format(R"(<text x="50%" y="100%" dy="33" text-anchor="middle">{}</text>)", escaped(x_title));
  text += R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)";
  for (const Series& each : series) {
    legend += legend_entry(each.colour, each.name);
    for (const auto& run : each.runs) {
      text += fmt::format(R"(<polyline class="c{}{}" points=")", each.colour % palette_size,
                          each.has_markers ? "" : " thin");
      for (const auto& point : run) {
        const double across = x.at(point.first), down = 100 - y.at(point.second);
        text += fmt::format("{:.2f},{:.2f} ", across, down);
        if (!each.has_markers && &point != &run.back()) continue;
        marks += marker(each.colour, fmt::format("{:.2f}%", across), fmt::format("{:.2f}%", down),
                        fmt::format("{}: {}, {}", each.name, x.format(point.first), y.format(point.second)));
      }
      text += "\"/>";
    }
  }
  return R"(<div class="plot"><svg role="img" aria-label="A plot of figures that the tables hold">)" + text +
         "</svg>" + marks + R"(</svg></div><div class="legend">)" + legend + "</div>";
}

}  // namespace bakeoff
