#include "results/html/plot_files.hpp"

#include "base/core/text.hpp"
#include "results/html/charts.hpp"
#include "results/html/frontier.hpp"
#include "results/html/study_plots.hpp"

namespace bakeoff {

std::map<std::string, std::string> plot_files(const std::optional<Summary>& overview,
                                              std::span<const Record> records) {
  std::map<std::string, std::string> files;
  const auto add = [&](const std::string& subject, const Plots& plots) {
    for (const Plot& plot : plots) {
      if (plot.markup.svg.empty()) continue;
      std::string words = lower_case(plot.title);
      std::erase(words, '\'');
      const std::string stem = file_name_for(subject) + '-' + file_name_for(words);
      std::string name = stem + ".svg";
      for (int copy = 2; files.contains(name); ++copy) name = fmt::format("{}-{}.svg", stem, copy);
      files[name] = svg_file(plot);
    }
  };
  add(records.size() == 1 ? records.front().title() : "study", study_plots(study_of(records)));
  if (overview) add("study", ratio_plots(*overview));
  for (const Record& record : records) {
    const Charts charts(record);
    for (const Plots& plots :
         {charts.ratios(), frontier_plots(record), charts.scaling(), charts.stages(),
          charts.error_against_speed(), charts.distributions(), charts.time_order(), charts.costs()})
      add(record.title() + (record.on.empty() ? "" : " on " + record.on), plots);
  }
  return files;
}

}  // namespace bakeoff
