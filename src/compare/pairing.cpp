#include "compare/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/text.hpp"
#include "record/scores.hpp"
#include "report/names.hpp"

namespace bakeoff {
namespace {

std::string model_key(const Record& record) {
  if (!record.name.empty() || record.sources.empty()) return record.name;
  return std::filesystem::path(record.sources.front().path).filename();
}

/// Threads follow the machine unless they were swept, so only then do they tell rows apart. Paths differ
/// from one machine to the next, so a source goes by its place.
std::string candidate_key(const Record& record, const Row& row, const Names& anywhere) {
  auto options = row.options;
  if (std::ranges::all_of(record.results, [&](const Row& other) {
        return other.backend != row.backend || other.options == row.options;
      }))
    options.erase("python");
  std::vector<std::string> parts{with_options(row.maker(), options)};
  if (!row.precision.empty()) parts.push_back(row.precision);
  if (row.device != "cpu" && !row.device.empty()) parts.push_back(row.device_label());
  if (anywhere.threads_vary)
    parts.push_back(fmt::format("{} thread{}", row.threads, row.threads == 1 ? "" : "s"));
  if (anywhere.concurrency_varies) parts.push_back(fmt::format("{} at once", row.concurrency));
  if (anywhere.pipeline_varies) parts.push_back("via " + row.pipeline);
  const auto source = std::ranges::find(record.sources, row.source, &SourceRecord::path);
  if (source != record.sources.begin() && source != record.sources.end())
    parts.push_back(fmt::format("of source {}", source - record.sources.begin() + 1));
  if (row.copy > 1) parts.push_back(fmt::format("#{}", row.copy));
  return join(parts, " ");
}

std::string workload_key(const WorkloadRecord& workload, bool is_of_functions) {
  std::vector<std::string> parts;
  if (!is_of_functions) parts.push_back(fmt::format("batch {}", workload.batch));
  for (const auto& [name, size] : workload.dimensions) parts.push_back(fmt::format("{} {}", name, size));
  return join(parts);
}

}  // namespace

std::vector<NamedRun> runs_by_machine(std::span<const Record> records) {
  std::vector<NamedRun> runs;
  while (!records.empty()) {
    const auto end =
        std::ranges::find_if(records, [&](const Record& record) { return record.on != records.front().on; });
    runs.push_back({records.front().on, {records.begin(), end}});
    records = {end, records.end()};
  }
  return runs;
}

std::vector<Pairing> pair_runs(const std::vector<NamedRun>& runs) {
  const bool are_single =
      std::ranges::all_of(runs, [](const NamedRun& run) { return run.records.size() == 1; });
  const auto model_of = [&](const Record& record) {
    return model_key(are_single ? runs.front().records.front() : record);
  };
  std::map<std::string, Names> varying;
  for (const NamedRun& run : runs) {
    for (const Record& record : run.records) {
      const Names own(record);
      Names& anywhere = varying.try_emplace(model_of(record), record).first->second;
      anywhere.threads_vary = anywhere.threads_vary || own.threads_vary;
      anywhere.concurrency_varies = anywhere.concurrency_varies || own.concurrency_varies;
      anywhere.pipeline_varies = anywhere.pipeline_varies || own.pipeline_varies;
    }
  }
  std::vector<Pairing> pairings;
  std::map<std::array<std::string, 3>, std::size_t> places;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Record& record : runs[run].records) {
      const std::string model = model_of(record);
      for (const Row& row : record.results) {
        std::array key{model, workload_key(record.workloads[row.workload], record.is_of_functions()),
                       candidate_key(record, row, varying.at(model))};
        while (places.contains(key) && pairings[places[key]].entries[run].row != nullptr) key[2] += "′";
        if (places.try_emplace(key, pairings.size()).second)
          pairings.push_back({key[0], key[1], key[2], std::vector<Entered>(runs.size())});
        pairings[places[key]].entries[run] = {&record, &row};
      }
    }
  }
  return pairings;
}

Interval cost_of(const Entered& entry, const std::string& stage) {
  const Row& row = *entry.row;
  if (!stage.empty())
    return {row.stages.at(stage).seconds, row.stages.at(stage).low, row.stages.at(stage).high};
  const Method& method = entry.record->method;
  std::vector<Generation> generations;
  for (const Slice* slice : ranked_slices(method.scenario, row)) {
    generations.resize(std::max(generations.size(), slice->generation + 1));
    generations[slice->generation].rounds.push_back({slice_score(method.scenario, row, *slice), 0});
  }
  const double half_width =
      Standings(generations, 1, method.judging).compare(0, 1).value_or(Comparison{}).half_width;
  const double cost_s = goal_cost_s(method.scenario, row);
  return {cost_s, cost_s * std::exp(-half_width), cost_s * std::exp(half_width)};
}

Ratio ratio_across(const Interval& cost, const Interval& baseline, double run_noise) {
  const double value = cost.value / baseline.value;
  const double half_width = std::hypot(std::log(cost.high / cost.value),
                                       std::log(baseline.high / baseline.value), std::log1p(run_noise));
  return {value, value * std::exp(-half_width), value * std::exp(half_width)};
}

bool has_same_inputs(const Entered& first, const Entered& second) {
  const WorkloadRecord& own = first.record->workloads[first.row->workload];
  const WorkloadRecord& other = second.record->workloads[second.row->workload];
  return std::max(sketch_distance(own.sketch, other.sketch),
                  sketch_distance(own.longer_sketches, other.longer_sketches)) <= same_inputs_distance;
}

}  // namespace bakeoff
