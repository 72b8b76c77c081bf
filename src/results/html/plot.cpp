#include "results/html/plot.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/html/markup.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t palette_size = 7, stack_palette_size = 5;

// A file has a fixed size, in pixels.
constexpr std::size_t field_width = 400, field_height = 220, strip_height = 24, letter_width = 7, border = 14;
constexpr std::string_view file_start = "<!-- bakeoff made this plot. -->\n";
/// Programs that place a figure in a paper know less of CSS than a browser does.
constexpr std::string_view file_style = R"(
svg { overflow: visible; }
text { font-family: Helvetica, Arial, sans-serif; font-size: 12px; fill: #222; }
.c0 { color: #0072b2; } .c1 { color: #e69f00; } .c2 { color: #009e73; } .c3 { color: #cc79a7; }
.c4 { color: #d55e00; } .c5 { color: #56b4e9; } .c6 { color: #55595f; }
.s0 { fill: #8b9099; } .s1 { fill: #e69f00; } .s2 { fill: #8fd0f4; } .s3 { fill: #0072b2; } .s4 { fill: #009e73; }
.rule { stroke: #ddd; } .band { fill: #646973; opacity: .16; }
.bar, .range, .area, .mark { fill: currentColor; } .range { opacity: .4; } .area { opacity: .75; }
polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; } .thin { stroke-width: 1.2; }
)";

std::size_t width_of(const std::string& text) { return letter_width * display_width(printable(text)); }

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

std::string placed(std::size_t x, std::size_t y, std::size_t width, std::size_t height,
                   const std::string& marks) {
  return fmt::format(R"(<svg x="{}" y="{}" width="{}" height="{}" overflow="visible">{}</svg>)", x, y, width,
                     height, marks) +
         '\n';
}

PlotMarkup with_legend(PlotMarkup markup, const std::vector<LegendEntry>& legend) {
  if (legend.empty()) return markup;
  markup.html += "<div class=\"legend\">";
  std::size_t x = 0;
  for (const LegendEntry& entry : legend) {
    markup.html +=
        fmt::format(R"(<span><svg class="key">{}</svg>{}</span>)", entry.mark, escaped(entry.name));
    const std::size_t width = 18 + width_of(entry.name);
    if (x == 0 || x + width > markup.width) {
      x = 0;
      markup.height += 20;
    }
    markup.svg += placed(x, markup.height - 14, 12, 12,
                         entry.mark + fmt::format(R"(<text x="18" y="10">{}</text>)", escaped(entry.name)));
    markup.width = std::max(markup.width, width);
    x += width + 14;
  }
  markup.html += "</div>";
  return markup;
}

}  // namespace

std::string html_plots(const Plots& plots) {
  std::string cards;
  for (const Plot& plot : plots) cards += html_card(plot.title, plot.hint, plot.markup.html);
  return html_grid(cards);
}

std::string svg_file(const Plot& plot) {
  const std::size_t width = std::max(plot.markup.width, width_of(plot.title) * 8 / 7) + 2 * border;
  return fmt::format(
      R"svg({0}<svg xmlns="http://www.w3.org/2000/svg" width="{1}" height="{2}" viewBox="0 0 {1} {2}">
<title>{3}</title><desc>{4}</desc><style>{5}</style>
<rect width="100%" height="100%" fill="#fff"/>
<g transform="translate({6} 36)"><text y="-14" font-weight="bold">{3}</text>
{7}</g></svg>
)svg",
      file_start, width, plot.markup.height + 36 + border, escaped(plot.title), escaped(plot.hint),
      file_style, border, plot.markup.svg);
}

bool is_svg_plot(std::string_view text) {
  return text.starts_with(file_start) && text.ends_with("</g></svg>\n");
}

std::string marker(std::size_t colour, const std::string& x, const std::string& y, const std::string& tip) {
  constexpr std::array shapes{"M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "M-4-4h8v8h-8z",
                              "M0-5.5l5.5 9.5h-11z", "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z",
                              "M0 5.5l5.5-9.5h-11z"};
  return fmt::format(R"(<svg x="{}" y="{}" class="mark c{}" overflow="visible"><path d="{}">{}</path></svg>)",
                     x, y, colour % palette_size, shapes.at(colour % shapes.size()),
                     tip.empty() ? "" : "<title>" + escaped(tip) + "</title>");
}

std::string bar_mark(const PlotAxis& axis, double from, double to, const std::string& attributes) {
  return fmt::format(R"(<rect x="{:.2f}%" width="{:.2f}%" {}/>)", axis.at(from),
                     std::max(0.3, axis.at(to) - axis.at(from)),
                     attributes.empty() ? R"(class="bar" y="6" height="12" rx="2")" : attributes);
}

std::string interval_mark(const PlotAxis& axis, std::size_t colour, double value, double low, double high) {
  return bar_mark(axis, low, high, R"(class="range" y="9" height="6" rx="3")") +
         marker(colour, fmt::format("{:.2f}%", axis.at(value)), "12",
                axis.format(low) + "–" + axis.format(high));
}

PlotMarkup strip_plot(const PlotAxis& axis, const std::vector<Strip>& strips,
                      const std::vector<LegendEntry>& legend) {
  if (strips.empty()) return {};
  const std::string grid = upright_grid(axis), ticks = tick_labels(axis, R"(y="16")");
  const std::size_t left =
      border + std::ranges::max(mapped(strips, [](const Strip& strip) { return width_of(strip.name); }));
  const std::size_t right = left + field_width + border;
  PlotMarkup markup{.html = "<div class=\"strips\">", .width = right + border};
  for (const Strip& strip : strips) {
    const std::string marks =
        fmt::format(R"(<g class="c{}">{}{}</g>)", strip.colour % palette_size, grid, strip.marks);
    markup.html += fmt::format(
        R"(<div class="name">{}</div><svg aria-hidden="true">{}</svg><div class="figure">{}</div>)",
        escaped(strip.name), marks, escaped(strip.figure));
    markup.svg += fmt::format(R"(<text y="{0}">{1}</text><text x="{2}" y="{0}">{3}</text>)",
                              markup.height + 16, escaped(strip.name), right, escaped(strip.figure)) +
                  placed(left, markup.height, field_width, strip_height, marks);
    markup.width = std::max(markup.width, right + width_of(strip.figure));
    markup.height += strip_height;
  }
  markup.html += R"(<div class="name"></div><svg aria-hidden="true">)" + ticks + "</svg></div>";
  markup.svg += placed(left, markup.height, field_width, strip_height, ticks);
  markup.height += strip_height;
  return with_legend(std::move(markup), legend);
}

PlotMarkup stacked_plot(const std::vector<std::string>& parts, const std::vector<Stack>& stacks) {
  if (stacks.empty()) return {};
  const PlotAxis axis = PlotAxis::from_zero(std::ranges::max(mapped(stacks, &Stack::total_s)), seconds_tick);
  const auto strips = mapped(stacks, [&](const Stack& stack) {
    Strip strip{stack.name, format_seconds(stack.total_s)};
    double start_s = 0;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const double end_s = start_s + stack.parts_s.at(part);
      if (end_s > start_s)
        strip.marks += bar_mark(axis, std::exchange(start_s, end_s), end_s,
                                fmt::format(R"(class="s{}" y="5" height="14")", part % stack_palette_size));
    }
    return strip;
  });
  std::vector<LegendEntry> legend;
  legend.reserve(parts.size());
  for (const std::string& part : parts)
    legend.push_back({part, fmt::format(R"(<rect class="s{}" width="12" height="12" rx="2"/>)",
                                        legend.size() % stack_palette_size)});
  return strip_plot(axis, strips, legend);
}

PlotMarkup xy_plot(const PlotAxis& x, const PlotAxis& y, const std::string& x_title,
                   const std::vector<Series>& series) {
  if (series.empty()) return {};
  std::string text = upright_grid(x) + tick_labels(x, R"(y="100%" dy="16")"), marks;
  std::vector<LegendEntry> legend;
  for (const double tick : y.ticks) {
    text += fmt::format(
        R"(<line class="rule" x2="100%" y1="{0:.1f}%" y2="{0:.1f}%"/><text x="-8" y="{0:.1f}%" dy="4" text-anchor="end">{1}</text>)",
        100 - y.at(tick), escaped(y.format(tick)));
  }
  text += fmt::format(R"(<text x="50%" y="100%" dy="33" text-anchor="middle">{}</text>)", escaped(x_title));
  text += fmt::format(R"(<svg viewBox="0 0 {} {}" preserveAspectRatio="none">)", field_width, field_height);
  for (const Series& each : series) {
    legend.push_back({each.name, marker(each.colour, "6", "6")});
    for (const auto& run : each.runs) {
      text += fmt::format(R"(<polyline class="c{}{}" points=")", each.colour % palette_size,
                          each.has_markers ? "" : " thin");
      for (const auto& point : run) {
        const double across = x.at(point.first), down = 100 - y.at(point.second);
        text += fmt::format("{:.1f},{:.1f} ", across * field_width / 100, down * field_height / 100);
        if (!each.has_markers && &point != &run.back()) continue;
        marks += marker(each.colour, fmt::format("{:.2f}%", across), fmt::format("{:.2f}%", down),
                        fmt::format("{}: {}, {}", each.name, x.format(point.first), y.format(point.second)));
      }
      text += "\"/>";
    }
  }
  text += "</svg>" + marks;
  return with_legend(
      {R"(<div class="plot"><svg role="img" aria-label="A plot of figures that the tables hold">)" + text +
           "</svg></div>",
       placed(56, 0, field_width, field_height, text), field_width + 70, field_height + 40},
      legend);
}

}  // namespace bakeoff
