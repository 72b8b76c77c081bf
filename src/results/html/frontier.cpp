#include "results/html/frontier.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/check/loss.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/rejection.hpp"

namespace bakeoff {

Plots frontier_plots(const Record& record) {
  if (!record.tuning) return {};
  const Tuning& tuning = *record.tuning;
  std::vector<double> losses, speeds{1};
  for (const Trial& trial : tuning.trials) {
    if (trial.cost && trial.loss > 0) losses.push_back(*trial.loss);
  }
  for (const Finalist& finalist : tuning.finalists) {
    if (finalist.loss > 0) losses.push_back(*finalist.loss);
  }
  if (losses.empty()) return {};
  // A logarithmic axis has no zero, so what loses nothing stands a little below all others.
  const double none = std::pow(10, std::floor(std::log10(std::ranges::min(losses) / 3)));
  losses.push_back(none);
  const auto point = [&](double cost, std::optional<double> loss) {
    return std::pair(speeds.emplace_back(1 / cost), std::max(none, loss.value_or(0)));
  };

  Series shipped{"shipped", 0}, frontier{"the frontier", 1, {{}}};
  std::vector<std::pair<double, double>> fit;
  for (std::size_t index = 0; index < record.results.size(); ++index) {
    const Row& row = record.results[index];
    const auto cost = index == 0 ? Ratio{} : ratio_between(record, row, record.results.front());
    if (!cost || rejection(record, row)) continue;
    fit.push_back(point(cost->value, tuning.finalists[index].loss));
    if (record.ships(row)) shipped.runs = {{fit.back()}};
  }
  std::ranges::sort(fit, std::greater{});
  for (auto& line = frontier.runs.front(); const auto& own : fit) {
    if (line.empty() || own.second < line.back().second) line.push_back(own);
  }

  std::vector<Series> all;
  for (const Trial& trial : tuning.trials) {
    if (!trial.cost) continue;
    const std::string name = trial.backend + (trial.obstacle == Obstacle::none ? "" : ", rejected");
    const auto own = std::ranges::find(all, name, &Series::name);
    (own == all.end() ? all.emplace_back(Series{name, all.size() + 2}) : *own)
        .runs.push_back({point(*trial.cost, trial.loss)});
  }
  all.insert(all.end(), {frontier, shipped});
  const auto times = [](double ratio) { return fmt::format("{:.3g}×", ratio); };
  const auto amount = [none](double loss) { return loss <= none * 1.001 ? "0" : format_error(loss); };
  return {{"Speed against " + loss_label(tuning.loss_figure),
           "Lower right is better. The frontier is from the final race, and the backends' points are "
           "from the search's short ones.",
           xy_plot(PlotAxis::logarithmic(speeds, times), PlotAxis::logarithmic(losses, amount),
                   "speed over the default's", all)}};
}

}  // namespace bakeoff
