#include "results/html/study_plots.hpp"

#include <utility>

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

/// A plot is continued in another once it has this many lines, which fill a page.
constexpr std::size_t most_study_strips = 32;

std::string line_name(const Study::Line& line) {
  return line.model + (line.workload.empty() ? "" : ", " + line.workload);
}

Plots time_plots(const Study& study) {
  std::vector<double> span;
  for (const Study::Line& line : study.lines) {
    for (const Study::Entry& entry : line.entries) {
      if (entry.time_s && !line.is_stage) span.push_back(entry.time_s->value);
    }
  }
  const PlotAxis axis = PlotAxis::logarithmic(span, seconds_tick);
  std::vector<std::vector<Strip>> parts;
  for (const Study::Line& line : study.lines) {
    if (line.is_stage) continue;
    if (parts.empty() || parts.back().size() >= most_study_strips) parts.emplace_back();
    std::string name = line_name(line) + (line.figure == "median" ? "" : " (" + line.figure + ")");
    for (std::size_t candidate = 0; candidate < line.entries.size(); ++candidate) {
      const auto& time = line.entries[candidate].time_s;
      if (!time) continue;
      parts.back().push_back(
          {std::exchange(name, ""),
           format_seconds(time->value) + (line.entries[candidate].is_verified ? "" : ", not verified"),
           candidate, interval_mark(axis, candidate, time->value, time->low, time->high)});
    }
  }
  std::vector<LegendEntry> legend;
  legend.reserve(study.candidates.size());
  for (const std::string& candidate : study.candidates)
    legend.push_back({candidate, marker(legend.size(), "6", "6")});
  return mapped(parts, [&](const auto& strips) {
    return Plot{"Times", "Left is faster. Bars are 95% intervals, and the axis is logarithmic.",
                strip_plot(axis, strips, legend)};
  });
}

Plot stages_plot(const Study& study, const Study::Line& total) {
  std::vector<const Study::Line*> stages;
  for (const Study::Line& line : study.lines) {
    if (line.is_stage && line.model == total.model && line.workload == total.workload)
      stages.push_back(&line);
  }
  std::vector<Stack> stacks;
  for (std::size_t candidate = 0; !stages.empty() && candidate < study.candidates.size(); ++candidate) {
    if (const auto& time = total.entries[candidate].time_s) {
      stacks.push_back({study.candidates[candidate], time->value, mapped(stages, [&](const auto* stage) {
                          return stage->entries[candidate].time_s.value_or(Interval{}).value;
                        })});
    }
  }
  return {"Stages of " + line_name(total), "",
          stacked_plot(mapped(stages, [](const auto* stage) { return stage->figure; }), stacks)};
}

}  // namespace

Plots study_plots(const Study& study) {
  Plots plots = time_plots(study);
  for (const Study::Line& line : study.lines) {
    if (line.figure == "total") plots.push_back(stages_plot(study, line));
  }
  return plots;
}

}  // namespace bakeoff
