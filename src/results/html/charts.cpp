#include "results/html/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "base/core/units.hpp"
#include "base/stats/summary.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/scores.hpp"
#include "results/report/first_screen.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t most_races = 12, most_strips = 20, most_series = 7, most_points = 300;

/// A smoothed histogram. The root of its height keeps a thin tail visible.
std::string density_mark(const PlotAxis& axis, const std::vector<double>& values) {
  std::array<double, 101> heights{};
  for (const double value : values) {
    const double place = axis.at(value);
    for (int bin = std::max(0, static_cast<int>(place) - 3);
         place > 0 && place < 100 && bin <= std::min(100, static_cast<int>(place) + 4); ++bin)
      heights.at(static_cast<std::size_t>(bin)) += std::exp(-0.5 * std::pow((bin - place) / 1.1, 2));
  }
  const double most = std::max(1e-9, std::ranges::max(heights));
  std::string path = "M0 22";
  for (std::size_t bin = 0; bin < heights.size(); ++bin)
    path += fmt::format("L{} {:.1f}", bin, 22 - 20 * std::sqrt(heights.at(bin) / most));
  return R"(<svg viewBox="0 0 100 24" width="100%" height="100%" preserveAspectRatio="none"><path class="area" d=")" +
         path + R"(V22z"/></svg>)";
}

std::vector<double> coordinates(const std::vector<Series>& all, double std::pair<double, double>::*which) {
  std::vector<double> values;
  for (const Series& series : all) {
    for (const auto& run : series.runs) {
      for (const auto& point : run) values.push_back(point.*which);
    }
  }
  return values;
}
std::vector<double> across(const std::vector<Series>& all) {
  return coordinates(all, &std::pair<double, double>::first);
}
std::vector<double> upwards(const std::vector<Series>& all) {
  return coordinates(all, &std::pair<double, double>::second);
}

/// Ratios with their intervals, around a band of `margin` on both sides of 1. `colours` has one for each
/// line.
PlotMarkup ratio_plot(const RatioGroup& group, const std::vector<std::size_t>& colours, double margin) {
  std::vector<double> span{1 / (1 + margin), 1 + margin};
  for (const auto& line : group.lines) {
    span.push_back(line.ratio.value);
    if (!line.ratio.is_vague()) span.insert(span.end(), {line.ratio.low, line.ratio.high});
  }
  PlotAxis axis = PlotAxis::logarithmic(span, times_tick);
  std::vector<Strip> strips;
  for (const auto& line : group.lines) {
    const std::size_t colour = colours.at(strips.size());
    strips.push_back({line.name, line.figure, colour,
                      bar_mark(axis, 1 / (1 + margin), 1 + margin, R"(class="band" height="100%")") +
                          interval_mark(axis, colour, line.ratio.value, line.ratio.low, line.ratio.high)});
  }
  return strip_plot(axis, strips);
}

}  // namespace

Plots ratio_plots(const Summary& summary) {
  Plots plots;
  for (const RatioGroup& group : summary.ratios) {
    std::vector<std::size_t> colours(group.lines.size());
    std::iota(colours.begin(), colours.end(), 0);
    plots.push_back({group.title, plots.empty() ? "Left is faster. Bars are 95% intervals." : "",
                     ratio_plot(group, colours, Judging{}.margin)});
  }
  return plots;
}

Charts::Charts(const Record& record) : record_(record), names_(record) {
  std::map<std::size_t, std::vector<const Row*>> by_race;
  for (const Row& row : record.results) {
    if (row.latency && !row.slices.empty()) by_race[record.race_of(row)].push_back(&row);
  }
  for (auto& [race, rows] : by_race) {
    std::ranges::stable_sort(rows, {}, [](const Row* row) {
      return std::tuple(row->rank != Rank::best, !row->rank,
                        row->versus_best.value_or(Ratio{HUGE_VAL}).value);
    });
    for (const Row* row : rows) colours_.try_emplace(names_.candidate(*row), colours_.size());
    is_abridged_ = is_abridged_ || rows.size() > most_strips || races_.size() == most_races;
    rows.resize(std::min(rows.size(), most_strips));
    if (races_.size() < most_races) races_.push_back({by_race.size() > 1 ? names_.workload(race) : "", rows});
  }
}

std::string Charts::omissions() const {
  return is_abridged_
             ? fmt::format(
                   "Plots show the first {} workloads and the {} fastest rows of each. The tables have all.",
                   most_races, most_strips)
             : "";
}

std::string Charts::name_of_row(const Row& row) const {
  return names_.candidate(row) + (row.status == Status::ok ? "" : " ✗ wrong");
}

Plots Charts::for_each_race(const std::string& title, const std::string& hint,
                            const std::function<PlotMarkup(const RaceRows&)>& plot) const {
  Plots plots;
  for (const RaceRows& race : races_) {
    if (PlotMarkup markup = plot(race); !markup.html.empty())
      plots.push_back({race.title.empty() ? title : title + " at " + race.title, plots.empty() ? hint : "",
                       std::move(markup)});
  }
  return plots;
}

Plots Charts::ratios() const {
  const double margin = record_.method.judging.margin;
  const std::string hint = fmt::format(
      "Left is faster. Bars are 95% intervals; within the grey band of {:g}%, it is a tie.", 100 * margin);
  return for_each_race("Time over the best row's", hint, [&](const RaceRows& race) {
    RatioGroup group;
    std::vector<std::size_t> colours;
    for (const Row* row : race.rows) {
      if (!row->versus_best) continue;
      group.lines.push_back(
          {name_of_row(*row), *row->versus_best,
           fmt::format("{} · {}", format_ratio(*row->versus_best), ranking_figure(record_, *row))});
      colours.push_back(colour_of(*row));
    }
    return ratio_plot(group, colours, margin);
  });
}

Plots Charts::scaling() const {
  if (record_.workloads.size() < 2 || record_.workloads.front().rate) return {};
  // The axis is the batch size if that varies, else the first dimension that does.
  std::string dimension;
  for (const WorkloadRecord& workload : record_.workloads) {
    for (const auto& size : workload.dimensions) {
      const auto& first = record_.workloads.front().dimensions;
      if (!names_.batch_varies && dimension.empty() && first.contains(size.first) &&
          first.at(size.first) != size.second)
        dimension = size.first;
    }
  }
  using Points = std::vector<std::pair<double, double>>;
  std::map<std::size_t, std::pair<std::string, std::map<std::map<std::string, std::int64_t>, Points>>> lines;
  for (const Row& row : record_.results) {
    if (!row.rank || row.slices.empty()) continue;
    auto rest = record_.workloads[row.workload].dimensions;
    const std::int64_t size = rest.contains(dimension) ? rest.extract(dimension).mapped() : row.batch;
    // Where batch sizes race each other, a candidate's name has its own.
    Row nameless = row;
    nameless.batch = record_.workloads.front().batch;
    const auto colour = colours_.find(names_.candidate(nameless));
    if (colour == colours_.end()) continue;
    lines[colour->second].first = colour->first;
    lines[colour->second].second[rest].emplace_back(static_cast<double>(std::max<std::int64_t>(1, size)),
                                                    row.latency->median_s);
  }
  std::vector<Series> calls, samples;
  for (auto& [colour, line] : lines) {
    if (calls.size() == most_series) break;
    Series& series = calls.emplace_back(Series{line.first, colour});
    for (auto& run : line.second) std::ranges::sort(series.runs.emplace_back(std::move(run.second)));
    for (auto& run : samples.emplace_back(series).runs) {
      for (auto& point : run) point.second /= point.first;
    }
  }
  const auto sizes = across(calls);
  const std::set<double> distinct(sizes.begin(), sizes.end());
  if (distinct.size() < 2) return {};
  PlotAxis x = PlotAxis::logarithmic(
      sizes, [](double size) { return format_count(static_cast<std::uint64_t>(size)); });
  if (distinct.size() <= 6) x.ticks = {distinct.begin(), distinct.end()};
  const std::string title = dimension.empty() ? "batch size" : dimension;
  return {{"Time of a call", "Both axes are logarithmic.",
           xy_plot(x, PlotAxis::logarithmic(upwards(calls), seconds_tick), title, calls)},
          {dimension.empty() ? "Time for each sample" : "Time for each unit of " + dimension,
           "Where it stops falling, a larger one gains nothing.",
           xy_plot(x, PlotAxis::logarithmic(upwards(samples), seconds_tick), title, samples)}};
}

Plots Charts::distributions() const {
  return for_each_race(
      "Spread of calls", "Over each row's own median. A long right side is a slow tail.",
      [&](const RaceRows& race) {
        std::vector<std::vector<double>> all;
        std::vector<double> span{0.9, 1.2};
        for (const Row* row : race.rows) {
          auto& values = all.emplace_back(calls_s(ranked_slices(record_.method.scenario, *row)));
          for (double& value : values) value /= row->latency->median_s;
          if (!values.empty()) span.insert(span.end(), {quantile(values, 0.002), quantile(values, 0.99)});
        }
        const PlotAxis axis = PlotAxis::logarithmic(span, times_tick);
        std::vector<Strip> strips;
        for (const Row* row : race.rows) {
          const auto p90_s = row->latency->p90_s;
          strips.push_back({name_of_row(*row),
                            p90_s ? fmt::format("p90 {:.2f}×", *p90_s / row->latency->median_s) : "",
                            colour_of(*row), density_mark(axis, all[strips.size()])});
        }
        return strip_plot(axis, strips);
      });
}

Plots Charts::time_order() const {
  return for_each_race(
      "Slices in order", "Each line is one launch. What moves all of them together is the machine.",
      [&](const RaceRows& race) {
        // Launches take longer than rounds, so the axis counts rounds.
        std::map<std::pair<std::size_t, std::size_t>, double> places;
        const auto rows = std::span(race.rows).first(std::min(race.rows.size(), most_series));
        for (const Row* row : rows) {
          for (const Slice& slice : row->slices) places[{slice.generation, slice.round}] = 0;
        }
        double rounds = 0;
        for (auto& place : places) place.second = ++rounds;
        std::vector<Series> all;
        for (const Row* row : rows) {
          Series& series = all.emplace_back(
              Series{.name = name_of_row(*row), .colour = colour_of(*row), .has_markers = false});
          std::size_t generation = SIZE_MAX;
          for (std::size_t i = 0; i < row->slices.size(); i += row->slices.size() / most_points + 1) {
            const Slice& slice = row->slices[i];
            if (std::exchange(generation, slice.generation) != slice.generation) series.runs.emplace_back();
            series.runs.back().emplace_back(places[{slice.generation, slice.round}], slice.median_s());
          }
        }
        return xy_plot(PlotAxis::from_zero(rounds, [](double round) { return fmt::format("{:g}", round); }),
                       PlotAxis::logarithmic(upwards(all), seconds_tick), "round", all);
      });
}

Plots Charts::error_against_speed() const {
  return for_each_race(
      "Error against time",
      record_.is_of_generation() ? "Mean KL from the reference. Lower left is better."
                                 : "Relative L2 error of the worst output. Lower left is better.",
      [&](const RaceRows& race) {
        constexpr double exact = 1e-9;
        std::vector<Series> all;
        for (const Row* row : race.rows) {
          if (!row->agreement || row->agreement->outputs.empty()) continue;
          double error = exact;
          for (const OutputAgreement& output : row->agreement->outputs)
            error = std::max(error, row->generation ? row->agreement->kl.value_or(0) : output.relative_l2);
          all.push_back({name_of_row(*row), colour_of(*row), {{{row->latency->median_s, error}}}});
        }
        auto errors = upwards(all);
        if (all.size() < 2 || std::ranges::max(errors) == exact) return PlotMarkup{};
        errors.insert(errors.end(), {std::ranges::min(errors) / 3, std::ranges::max(errors) * 3});
        const auto tick = [](double error) { return error <= exact * 1.001 ? "0" : format_error(error); };
        return xy_plot(PlotAxis::logarithmic(across(all), seconds_tick), PlotAxis::logarithmic(errors, tick),
                       "median call", all);
      });
}

Plots Charts::stages() const {
  const auto stage_names = record_.stage_names();
  return for_each_race("From file to answer", "", [&](const RaceRows& race) {
    std::vector<Stack> stacks;
    for (const Row* row : race.rows) {
      if (row->stages.empty()) continue;
      stacks.push_back({name_of_row(*row), row->stages.at("total").seconds,
                        mapped(stage_names, [&](const std::string& stage) {
                          return row->stages.contains(stage) ? row->stages.at(stage).seconds : 0;
                        })});
    }
    return stacked_plot(stage_names, stacks);
  });
}

Plots Charts::costs() const {
  if (races_.empty()) return {};
  const RaceRows& race = races_.front();
  const auto bars = [&](const std::string& title, const std::string& hint, std::string (*format)(double),
                        double (*cost)(const Row&)) {
    double most = 0;
    for (const Row* row : race.rows) most = std::max(most, cost(*row));
    const PlotAxis axis = PlotAxis::from_zero(most, format);
    std::vector<Strip> strips;
    for (const Row* row : race.rows) {
      if (cost(*row) > 0)
        strips.push_back(
            {name_of_row(*row), format(cost(*row)), colour_of(*row), bar_mark(axis, 0, cost(*row))});
    }
    return Plot{race.title.empty() ? title : title + " at " + race.title, hint, strip_plot(axis, strips)};
  };
  return {bars("To the first answer", "Start, load and first call.", seconds_tick,
               [](const Row& row) { return row.setup.launch_s(); }),
          bars("Memory", "The process's peak.", bytes_tick,
               [](const Row& row) { return static_cast<double>(row.peak_bytes.value_or(0)); }),
          bars("Conversion", "Paid once.", seconds_tick,
               [](const Row& row) { return row.setup.convert_s.value_or(0); }),
          bars("Model file", "", bytes_tick,
               [](const Row& row) { return static_cast<double>(row.setup.artifact_bytes.value_or(0)); })};
}

}  // namespace bakeoff
